<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-layerloom-project">
    <comment>Layerloom project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="layerloom"/>
    <glob pattern="*.loom"/>
  </mime-type>
</mime-info>
