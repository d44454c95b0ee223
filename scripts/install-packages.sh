#!/bin/sh
# Installs what is missing of the named groups of packages.txt.
set -euf

wanted=$(awk -v groups=" $* " 'index(groups, " " $1 " ") { $1 = ""; printf "%s", $0 }' \
    "$(dirname "$0")/packages.txt")

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: going on as if this system's equivalents are installed of:$wanted"
    exit
fi

# A name also counts as present when an installed package provides it.
present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
    sed -n 's/^installed//p' | tr ',\n' '  ')
list_missing() {
    for entry in $wanted; do
        package=${entry%\?}
        case "$present" in
        *" $package "*) continue ;;
        esac
        if [ "$package" = "$entry" ] || apt-cache show "$package" 2>/dev/null | grep -q .; then
            printf ' %s' "$package"
        fi
    done
}
missing=$(list_missing)
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing and there is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    sudo=sudo
fi

echo "Installing missing packages${sudo:+ with sudo}:$missing"
apt_get() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}
# One unreachable source need not stop the packages that come from the others.
apt_get update || echo "apt-get update failed: trying the package lists as they are" >&2
# shellcheck disable=SC2046 # The names are to be split.
apt_get install --no-install-recommends $(list_missing) >/dev/null
