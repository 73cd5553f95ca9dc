# Fills a factory with a day's work, then takes the pictures. `make` runs this in a scratch repository.
here=$1 out=$2
quietly() { loop-factory "$@" > /dev/null 2>&1 || [ "$1" = run ]; }
git init -q -b main
mkdir shop tests
touch shop/__init__.py
printf 'def total(lines):\n    subtotal = sum(line.price * line.count for line in lines)\n    return round(subtotal, 2)\n' > shop/basket.py
printf 'from shop.basket import total\n\n\ndef test_empty():\n    assert total([]) == 0\n\n\ndef test_type():\n    assert total([]) is not None\n' > tests/test_basket.py
printf '#!/bin/sh\ngrep -qs ENABLED "shop/$1.py" || { echo "FAILED $1"; exit 1; }\n' > check
chmod +x check
quietly init
git add -A && git commit -qm "Open the shop"

idea() { quietly new "$2" --id "$1" --verify "${check:-./check ${1//-/_}}" --criterion "$3" "${@:4}"; }
spec() {
  idea "$@"
  quietly grill "$1" --answer "owner=The checkout team" --answer "problem=Support applies these by hand" \
    --answer "out_of_scope=More than one code in an order" --answer "review_failure=Any price that is off by a cent" \
    --answer "riskiest_assumption=Tax is worked out after the discount" --answer "smallest_acceptable=Percentage codes only"
}
spec order-emails "Email a receipt for each order" "A paid order sends one email." --risk low
spec stock-levels "Show how many copies are left" "The page shows the count." --risk low
spec author-pages "Give each author a page" "It lists their books." --risk low
quietly run --all --accept
check="python3 -m pytest" spec discount-codes "Take discount codes at checkout" "A 10% code takes 10% off, rounded to the cent." \
  --criterion "No total is ever below zero."
quietly run discount-codes --reviewer claude
spec wish-lists "Let readers keep a wish list" "A list outlasts a logout." --after author-pages
spec gift-cards "Sell gift cards" "A card pays for part of an order." --risk high
spec faster-covers "Serve covers as AVIF" "A cover is under 40 kB."
quietly run --all
spec share-a-list "Share a wish list by link" "The link needs no login." --after wish-lists
spec back-in-stock "Tell readers when a book is back" "One email for each wish." --after wish-lists --after stock-levels
spec export-orders "Export orders as CSV" "Every order is a row."
idea reading-groups "Reading groups" "A group has a shelf."
spec search-by-isbn "Search by ISBN" "Both lengths are found."
quietly arch init

loop-factory run search-by-isbn > /dev/null 2>&1 &
runner=$!
loop-factory serve --port 0 --json > ../served &
server=$!
terminal() { tmux -u -S ../tmux "$@"; }
trap 'kill $runner $server; terminal kill-server; wait' EXIT
until loop-factory board | grep -q test_search; do sleep 0.2; done
terminal new-session -d -x 118 -y 34 "loop-factory board"
sleep 1
terminal send-keys Right
sleep 1
terminal capture-pane -p -e > ../screen
node "$here/shoot.cjs" ../served ../screen "$out"
