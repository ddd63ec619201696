vcl 4.1;

# Varnish in front of LumiBase. Needs the xkey module from varnish-modules.

import std;
import xkey;

backend default {
    .host = "127.0.0.1";
    .port = "8000";
    # Imports and uploads pass through here too.
    .first_byte_timeout = 300s;
}

# The machines that run `lumibase serve` or `lumibase worker`.
acl purgers {
    "127.0.0.1";
    "::1";
}

sub vcl_recv {
    if (req.method == "PURGE") {
        # A second address means that a proxy on a listed machine passed on a visitor's request.
        if (client.ip !~ purgers || req.http.X-Forwarded-For ~ ",") {
            return (synth(403));
        }
        if (req.http.xkey-purge) {
            set req.http.X-Lumi-Purged = xkey.purge(req.http.xkey-purge);
            return (synth(200));
        }
        set req.http.X-Lumi-Purged = "1";
        return (purge);
    }
    if (req.method != "GET" && req.method != "HEAD") {
        return (pass);
    }
    if (req.url !~ "^/(api/v1/(deliver|media)|view)/") {
        return (pass);
    }
    if (req.http.Authorization || req.url ~ "[?&]preview(=|&|$)") {
        return (pass);
    }
    # Only pinned media can be stored. Passing the rest lets their Range headers through.
    if (req.url ~ "^/api/v1/media/" && req.url !~ "[?&]v=") {
        return (pass);
    }
    # Nothing on these paths reads a cookie.
    unset req.http.Cookie;
    return (hash);
}

sub vcl_synth {
    if (req.method == "PURGE" && resp.status == 200) {
        set resp.http.X-Lumi-Purged = req.http.X-Lumi-Purged;
    }
}

sub vcl_backend_fetch {
    set bereq.http.X-Lumi-Started = std.real(time = now);
}

sub vcl_backend_response {
    if (bereq.uncacheable) {
        return (deliver);
    }
    if (bereq.is_bgfetch && (beresp.status >= 500 || beresp.status == 429)) {
        # The stored copy serves on until its stale window ends.
        return (abandon);
    }
    set beresp.http.xkey = beresp.http.Cache-Tag;
    set beresp.grace = 0s;
    if (beresp.http.CDN-Cache-Control ~ "stale-while-revalidate=\d+") {
        set beresp.grace = std.duration(
            regsub(beresp.http.CDN-Cache-Control, ".*stale-while-revalidate=(\d+).*", "\1s"), 0s);
    }
    # Only what a purge can reach is stored. LumiBase purges again after 5 s, which a slower fetch would outrun.
    if (!beresp.http.Cache-Tag || beresp.http.Cache-Control !~ "public" || beresp.http.Set-Cookie
        || beresp.ttl <= 0s || std.real(time = now) - std.real(bereq.http.X-Lumi-Started, 0) > 4) {
        set beresp.uncacheable = true;
        set beresp.ttl = 10s;
    }
    return (deliver);
}

sub vcl_deliver {
    unset resp.http.xkey;
    if (obj.uncacheable) {
        set resp.http.X-Cache = "BYPASS";
    } else if (obj.hits > 0) {
        set resp.http.X-Cache = "HIT";
    } else {
        set resp.http.X-Cache = "MISS";
    }
}
