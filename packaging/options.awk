# Turns the lists in `blurd --help` into the manual's options.

{ gsub(/\\/, "\\e"); gsub(/--/, "\\-\\-") }

/^[A-Z][a-z]*:$/ { sub(/:/, ""); print ".SS " $0; in_lists = 1; next }
!in_lists || /^$/ { next }

# "  --flag VALUE  (default: D)" with its text on the next line, or "  --flag  Its text"
/^  [^ ]/ {
    split($0, columns, /  +/)
    value = substr(columns[2], length($1) + 1)
    flag = $1
    gsub(/\\?-/, "\\-", flag)
    print ".TP\n\\fB" flag "\\fI" value "\\fR"
    if (columns[3] ~ /^\(default/)
        default_text = " " columns[3]
    else
        print columns[3] "."
    next
}

{ sub(/^ +/, ""); print $0 default_text "." }
