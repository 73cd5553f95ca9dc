#!/bin/sh
# Stands in for Claude Code in the manual's examples. It plans one spec for the shop, and builds it in two tries.

say() {
  words=$(python3 -c 'import json, sys; print(json.dumps(sys.stdin.read()))')
  cost='"total_cost_usd": 0, "usage": {"input_tokens": 0, "output_tokens": 0}'
  printf '{"type": "result", "subtype": "success", %s, "result": %s}\n' "$cost" "$words"
}

grill() {
  say << END
{
  "risk": "low",
  "facts": [{"fact": "Prices are whole cents, and are added up in one place.", "path": "shop.py", "line": 2}],
  "questions": [$1],
  "standing": {
    "owner": "The shop team",
    "problem": "The shop pays for shipping itself",
    "out_of_scope": "Rates for other countries",
    "review_failure": "A wrong charge at the limit",
    "riskiest_assumption": "One rate fits every order",
    "smallest_acceptable": "One rate and one limit"
  },
  "revised": []
}
END
}

propose() {
  say << 'END'
{
  "specs": [{
    "id": "charge-shipping",
    "title": "Charge for shipping",
    "risk": "low",
    "depends_on": [],
    "context": "All amounts are in cents.",
    "facts": [],
    "criteria": ["Shipping costs 490 cents for an order below 5000.", "An order of 5000 or more ships free."],
    "constraints": [],
    "checks": ["python3 -m pytest tests/test_shipping.py"],
    "scope": ["shop.py", "tests/"],
    "decisions": ["q1"]
  }],
  "revised": []
}
END
}

build_with_a_mistake() {
  cat >> shop.py << 'END'


def shipping(amount):
    if amount > 5000:
        return 0
    return 490
END
  cat > tests/test_shipping.py << 'END'
from shop import shipping


def test_a_small_order_pays():
    assert shipping(4999) == 490


def test_a_large_order_ships_free():
    assert shipping(5000) == 0
END
  echo 'Done. All tests pass.' | say
}

mend() {
  sed -i 's/amount > 5000/amount >= 5000/' shop.py
  echo '{"1": ["test_a_small_order_pays"], "2": ["test_a_large_order_ships_free"]}' > "$LOOP_FACTORY_CRITERIA"
  echo 'An order of exactly 5000 was charged. It now ships free.' | say
}

question='{"question": "Does an order of exactly 50.00 ship free?", "options": ["It ships free.", "It pays."],
  "recommendation": "It ships free.", "why": "The idea can be read both ways."}'

case $(cat) in
  '# Find what is still undecided'*'It ships free.'*) grill '' ;;
  '# Find what is still undecided'*) grill "$question" ;;
  '# Split the work'*) propose ;;
  *) if [ -e tests/test_shipping.py ]; then mend; else build_with_a_mistake; fi ;;
esac
