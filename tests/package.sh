#!/bin/sh
# package.sh FILE.deb: checks the package, unpacked away from the source tree.
set -eu

fail() {
    echo "package: $*" >&2
    exit 1
}

sample=$(realpath "$(dirname "$0")/../server/playground/sample.jpg")
heic=$(realpath "$(dirname "$0")/fuzz/seeds/heif_boxes/photo.heic")
portrait=/usr/lib/python3/dist-packages/skimage/data/astronaut.png
root=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$root"' EXIT
dpkg-deb --raw-extract "$1" "$root/files"
cd "$root/files"

grep -q '^Depends:.*libmicrohttpd' DEBIAN/control || fail "it does not depend on its libraries"
! grep -qE '^Depends:.*(cuda|nvidia|nvjpeg)' DEBIAN/control || fail "it depends on CUDA"
grep -q '^Depends:.*libheif1.*libheif-plugin-libde265' DEBIAN/control ||
    fail "it does not depend on an HEVC decoder"
! ldd usr/bin/blurd | grep -E 'lib(heif|x265|avif|tiff|jbig|jxl|stb)' ||
    fail "blurd itself links the helper's libraries"
grep -q '^Depends:.*libcurl4' DEBIAN/control || fail "it does not depend on libcurl, which it may load"
grep -qx /etc/blurd/blurd.json DEBIAN/conffiles || fail "the settings are not a conffile"

manual=$(gzip -dc usr/share/man/man1/blurd.1.gz | sed 's/\\-/-/g')
for flag in $(usr/bin/blurd --help | grep -oE '^  --[a-z-]+'); do
    printf '%s' "$manual" | grep -qF "fB$flag\\" || fail "the manual lacks $flag"
done

for word in '--skip-existing' '.B blur' '.B resize'; do
    printf '%s' "$manual" | grep -qF -e "$word" || fail "the manual lacks $word"
done

mkdir -p "$root/photos/trip"
cp "$sample" "$root/photos/one.jpg"
cp "$heic" "$root/photos/trip/two.heic"
usr/bin/blurd blur sigma=3 "$root/photos" -o "$root/soft" || fail "it did not blur a folder"
for name in one.jpg trip/two.heic.jpg; do
    head -c 10 "$root/soft/$name" | grep -qa JFIF || fail "$name is not a JPEG"
done
! cmp -s "$sample" "$root/soft/one.jpg" || fail "one.jpg was only copied"

grep -q 'Apache License' usr/share/blurd/models/LICENSE || fail "the models lack their licence"
grep -q MediaPipe usr/share/blurd/models/NOTICE || fail "the models lack their credit"
cp "$portrait" "$root/photos/trip/her.png" || fail "this test needs python3-skimage"
(cd "$root" && files/usr/bin/blurd redact find=faces photos/ -o safe/) || fail "it did not redact"
# Her eyes are among the portrait's darkest pixels, until they are hidden.
/usr/bin/python3 -c 'import sys; from PIL import Image
before, after = (Image.open(p).convert("L").crop((190, 90, 260, 112)).getextrema()[0] for p in sys.argv[1:])
sys.exit(before > 30 or after < 90)' "$portrait" "$root/safe/trip/her.png" || fail "a face was left"

# Run the unit's ExecStart line, without the leading slashes so that it names the unpacked files.
command=$(sed -n 's| /| |; s|^ExecStart=/||p' lib/systemd/system/blurd.service)
$command --port 0 --log-format text 2>"$root/log" &
server=$!
for _ in $(seq 300); do
    address=$(grep -oE '127\.0\.0\.1:[0-9]+' "$root/log") && break
    sleep 0.1
done
[ -n "$address" ] || fail "it did not start: $(cat "$root/log")"

curl -sS --fail-with-body --retry 5 --data-binary "@$sample" "$address/blur?sigma=3" \
    -o "$root/reply" || fail "the request failed: $(cat "$root/reply")"
head -c 4 "$root/reply" | grep -q PNG || fail "the reply is not a PNG"
curl -sS --fail-with-body --data-binary "@$heic" "$address/blur?sigma=3&format=tiff" \
    -D "$root/headers" -o "$root/reply" || fail "the HEIC was refused: $(cat "$root/reply")"
grep -qi '^Blurd-Width: 64' "$root/headers" || fail "the HEIC was misread"

reload=$(sed -n 's|^ExecReload=||p' lib/systemd/system/blurd.service)
MAINPID=$server sh -c "$reload"
for _ in $(seq 300); do
    grep -q SIGHUP "$root/log" && break
    sleep 0.1
done
grep -q SIGHUP "$root/log" || fail "the unit's ExecReload did not reach it"
echo "package: ok"
