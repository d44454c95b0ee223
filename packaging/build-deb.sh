#!/bin/sh
# build-deb.sh DIR VERSION MAINTAINER: packs what is installed in DIR/root, and leaves it beside DIR.
set -eu
umask 022

debian=$(cd "$(dirname "$0")/debian" && pwd)
version=$2
maintainer=$3
cd "$1"

strip --remove-section=.comment --remove-section=.note root/usr/bin/*
gzip -9n root/usr/share/man/man1/blurd.1
install -D -t root/DEBIAN "$debian/postinst" "$debian/prerm" "$debian/postrm"
(cd root && find etc -type f -printf '/%p\n') >root/DEBIAN/conffiles

# dpkg's tools expect the layout of a source package.
mkdir debian
{ printf 'Source: blurd\nMaintainer: %s\n' "$maintainer" && cat "$debian/control"; } >debian/control
printf 'blurd (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -R)" >debian/changelog
dpkg-shlibdeps root/usr/bin/*
# From 1.16 on, libheif's HEVC decoder is a package of its own, which libheif may only suggest.
hevc=
! grep -q libheif1 debian/substvars || hevc='libheif1 (<< 1.16) | libheif-plugin-libde265'
dpkg-gencontrol -Proot -V"hevc:Depends=$hevc"
dpkg-deb --root-owner-group --build root ..
