# Everything that format 3 adds. This file is pinned: never edit it.
format: 3
title: Every construct
learned: {version: '1.0', options: {time: stop, horizon: '5', 'max inputs': '7'}}
performance: {method: '5-fold cross-validation', figures: [{name: AUC, value: 0.84, interval: [0.8, 0.88]}, {name: 'calibration intercept', value: -0.02}], seal: e9cee9f8}
approved: {by: 'Reviewer A', date: 2024-02-29, seal: ac1ecee995309fd16dc7ebb906b607be}

inputs:
  - name: bilirubin
    type: number
    unit: mg/dL
  - name: leg edema
    type: category
    values: [none, mild]

outputs:
  - name: score
    type: sum
    guesses: {bilirubin: 2, 'leg edema': 0.5}
  - name: death_risk
    type: risk
    risk: {column: status, event: died, time: stop, horizon: 5, unit: years}
    design: {no_event: [alive, '', 'lost to follow-up'], competing: [transplant], competing_column: 'other event', entry: start, patient: 'patient id', counts: 'n', centre: hospital}
    fitted: {cases: 418, seal: '7fcbf52b-4d9d'}
  - name: typed_risk
    type: risk
    risk: {column: status, event: died}
    confirmed: {seal: 'e6ad756c-de2c'}
  - name: rate
    type: number
    design: {outcome: claims, exposure: years, loss: tweedie, power: 1.5}
    fitted: {stale: true, cases: 9000, seal: '0'}
  - name: grade
    type: category
    values: [well, ill]
    design: {grades: [well, ill]}

rules:
  - id: r1
    if:
      - '1 <= bilirubin < 2'
    then: score += 2
  - id: r2
    if:
      - bilirubin >= 2
    then: score += 5
  - id: r3
    if:
      - '`leg edema` = mild'
    then: score += 1
  - id: otherwise
    if: []
    then: death_risk = 1 - 0.9 ^ exp(0.3 * score)
  - id: otherwise
    if: []
    then: typed_risk = logistic(-3 + 0.5 * score)
  - id: otherwise
    if: []
    then: rate = 0.02 * 1.2 ^ score
  - id: cut
    if:
      - score >= 4
    then: grade = ill
  - id: otherwise
    if: []
    then: grade = well

examples:
  - title: a guess is no answer
    given: {'leg edema': mild}
    undecided: [score]
  - title: all known
    given: {bilirubin: 3, 'leg edema': none}
    expect: {score: 5, grade: ill}
