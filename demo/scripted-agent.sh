# Stands in for a coding agent. It is a script: no model is called.
# It gets the work right only once its prompt tells it what went wrong.
if grep -q "expected 'hello-world'"; then
  cat > slug.sh <<'CODE'
# Turns a title into a URL slug.
echo "$1" | tr 'A-Z' 'a-z' | tr -cd 'a-z0-9 \n' | tr ' ' '-'
CODE
  echo "[scripted agent] I had missed the punctuation. Done."
else
  cat > slug.sh <<'CODE'
# Turns a title into a URL slug.
echo "$1" | tr 'A-Z' 'a-z' | tr ' ' '-'
CODE
  echo "[scripted agent] Done! All tests pass."
fi
