@echo off
rem Makes the app, where it now lies, open this user's .loom files.
set "classes=HKCU\Software\Classes"
set "program=%~dp0layerloomw.exe"
reg add "%classes%\.loom" /ve /d "Layerloom.Project" /f
reg add "%classes%\Layerloom.Project" /ve /d "Layerloom project" /f
reg add "%classes%\Layerloom.Project\DefaultIcon" /ve /d "%program%,0" /f
reg add "%classes%\Layerloom.Project\shell\open\command" /ve /d "\"%program%\" \"%%1\"" /f
