# Turns a title into a URL slug.
echo "$1" | tr ' ' '-'
