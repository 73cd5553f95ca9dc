# Change, add or remove specs, then save and close. The plan is tested again, and shown to you before anything is written.
{% if decisions %}
#
# Each of these must be under some spec's `decisions`:
{% for decision in decisions %}
#   {{ decision.key }}: {{ decision.question }} {{ decision.answer }}
{% endfor %}
{% endif %}
{% if faults %}
#
# To mend:
{% for line in faults %}
#   {{ line }}
{% endfor %}
{% endif %}
specs:
{% for spec in specs %}
  - id: {{ spec.id | yaml }}
    title: {{ spec.title | yaml }}
    risk: {{ spec.risk }}
{% for key in ["depends_on", "criteria", "constraints", "checks", "scope", "decisions"] %}
    {{ key }}:{{ "" if spec[key] else " []" }}
{% for item in spec[key] %}
      - {{ item | yaml }}
{% endfor %}
{% endfor %}
    context: {{ spec.context | yaml }}
    facts:{{ "" if spec.facts else " []" }}
{% for fact in spec.facts %}
      - fact: {{ fact.fact | yaml }}
        path: {{ fact.path | yaml }}
        line: {{ fact.line }}
{% endfor %}

{% endfor %}
