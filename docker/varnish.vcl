# A cache for /image, for Varnish 7. It lets nothing else through, so it can face the public.
# blurd's headers decide what is kept and for how long, and Varnish makes one request for all who
# miss the same picture at once.
vcl 4.1;

backend blurd {
    .host = "haproxy";
    .port = "8080";
    # Longer than blurd's deadline.
    .first_byte_timeout = 45s;
}

sub vcl_recv {
    # The URL is never rewritten, not even to sort its keys: a signature covers it as it was sent.
    if (req.url !~ "^/image/" || req.method !~ "^(GET|HEAD|OPTIONS)$") {
        return (synth(404));
    }

    # blurd reads no cookies, and Varnish would not cache a request that has one. Nor does it cache
    # one with an API key.
    unset req.http.Cookie;

    # Varnish keeps a copy for each spelling of Accept, so reduce it to what blurd looks for.
    if (req.http.Accept !~ "(?i)application/zip") {
        if (req.http.Accept ~ "(?i)image/webp(?!\s*;\s*q=0(\.0*)?\s*(,|$))") {
            set req.http.Accept = "image/webp";
        } else {
            set req.http.Accept = "*/*";
        }
    }
}

sub vcl_backend_response {
    # Never serve a picture past its max-age, which may be when its URL expires. But keep it, so
    # that a 304 from blurd can renew it.
    set beresp.grace = 0s;
    set beresp.keep = 7d;
}
