# Whether ten times the specs cost ten times as much: runs that are accepted, and drift over an archive.
python3 -B "$(dirname "$0")/growth.py"
