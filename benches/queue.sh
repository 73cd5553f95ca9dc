# Reading a queue: against the floor, against OpenSpec and Backlog.md, and as the queue, its traces and a run grow.
python3 -B "$(dirname "$0")/queue_speed.py"
