# Every feature of format 1. Files like this one must always open, so never edit it.
format: 1
title: "Größe & \"quotes\"\tand a\nline break"
missing: ['', '?', NA]
origin: {rows: 2800, columns: [age, 'T4 (total)', if, diagnosis], fingerprint: '0123456789abcdef'}
approved: {by: 'Reviewer A', date: 2024-02-29, seal: ccd0569f1b4b5ff8cd23ad15910fc861}

inputs:
  - name: tsh
    type: number
    unit: mU/L
    range: [0, 600]
    cost: 12.5
    ask: What is the TSH level?
    usual: [0.1, 6.2]
  - name: T4 (total)  # a remark
    type: number
    range: [-1.0e-09, 1.0e+16]
  - name: t4u
    type: number
  - name: on thyroxine
    type: category
    values: ['no', 'yes']
  # Words such as these are not reserved.
  - name: note
    type: category
    values: [right, usual, error, seal, '010', '0', date, 'GP clinic']
  - name: born
    type: date
    range: [1900-01-01, 2100-12-31]
  - name: date
    type: date

outputs:
  - name: diagnosis
    type: category
    values: [negative, compensated, primary]
  - name: dose
    type: number
    unit: µg
  - name: refer
    type: category
    values: ['no', 'yes']

lets:
  - name: years
    value: '(`date` - born) / 365.25'
  - name: fti
    value: '`T4 (total)` / t4u'
  - name: recall
    value: '`date` + 90'

rules:
  - id: r1
    if:
      - tsh <= 6
    then: diagnosis = negative
    note: Agreed, see the `minutes`.
    evidence: {decides: {cases: 2518, right: 2510}, alone: {cases: 2600, right: 2519}, seal: d3c48b9d}
    shares: {negative: 0.99, primary: 0.004}
    changes:
      - dropped: age > 60
        before: {cases: 41, right: 40}
        after: {cases: 56, right: 55}
      - dropped: sex = F
        before: {cases: 56, right: 55}
        after: {cases: 90, right: 89}
      - dropped: ward not in {north, "2"}
        before: {cases: 90, right: 89}
        after: {cases: 2500, right: 2450}
      - moved: tsh <= 5
        to: tsh <= 6
        before: {cases: 2500, right: 2450}
        after: {cases: 2600, right: 2519}
  # A long rule has a line for each condition.
  - id: rule 2  # the usual case
    if:
      - '0 < fti <= 64'
      - note in {"GP clinic", "010"} or not `on thyroxine` = yes
      - note != right
    then: diagnosis = primary
  - id: r3
    if:
      - t4u is missing
      - born is known
      - note not in {"0"}
    then: diagnosis = negative
  - id: otherwise
    if: []
    then: diagnosis = compensated
    evidence: {stale: true, decides: {cases: 150, right: 140}, seal: '00000000'}
  - id: d1
    if:
      - diagnosis = primary
      - years >= 65
    then: dose = 25 + -(tsh - 6) * -0.5
    evidence: {decides: {cases: 30, error: 3.25}, alone: {cases: 30, error: 3.25}, seal: '833d2541'}
  - id: otherwise
    if: []
    then: dose = 0
  - id: f1
    if:
      - dose > 0 or recall < date "2020-01-01" or t4u in {0.5, 2}
    then: refer = yes

examples:
  - title: raised TSH
    given: {tsh: 30, 'T4 (total)': 40, t4u: 1, note: '010', born: 1940-05-01, date: 2024-01-31}
    expect: {diagnosis: primary, dose: 37, refer: 'yes'}
  - title: normal
    given: {tsh: 2}
    expect: {diagnosis: negative}

# The end.
