#!/bin/sh
# Adds the app, where it now lies, to this user's menu, and makes it open .loom files.
# `register.sh --remove` undoes that.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/layerloom.desktop
file_type=$data/mime/packages/layerloom.xml
icon=$data/icons/hicolor/scalable/apps/layerloom.svg

mkdir -p "${entry%/*}" "${file_type%/*}" "${icon%/*}"
if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$file_type" "$icon"
    echo "Layerloom is no longer in your menu."
else
    # A desktop entry escapes the characters of a quoted path, and then each backslash again.
    program=$(printf %s "$here/layerloom" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { grep -v ^Exec= "$here/layerloom.desktop"; printf 'Exec="%s" %%f\n' "$program"; } >"$entry"
    cp "$here/layerloom.xml" "$file_type"
    cp "$here/_internal/layerloom/resource_files/icon.svg" "$icon"
    echo "Layerloom is in your menu. Run this again if you move its folder."
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "${entry%/*}"; fi
