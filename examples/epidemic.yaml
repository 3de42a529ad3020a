graph: epidemic
doc: Many runs of a stochastic SIR epidemic, a day at a time. Gives how many people each run has infected.
default_float: float64
inputs:
  population: int64
  first_cases: int64
  contacts: {type: float64, default: 0.4, doc: "How many people a case infects in a day, if all are susceptible."}
  recovery: {type: float64, default: 0.2, doc: The chance that a case ends on a given day.}
  days: {type: int32, default: 200}
  runs: {type: int32, default: 1000}
nodes:
  spread:
    repeat: days
    carry:
      susceptible: Fill([runs], population - first_cases)
      infectious: Fill([runs], first_cases)
    nodes:
      risk: -Expm1(-contacts * float64(infectious) / float64(population))
      infected: Binomial(susceptible, risk)
    next:
      susceptible: susceptible - infected
      infectious: infectious + infected - Binomial(infectious, recovery)
  cases: population - spread.susceptible
outputs:
  cases: int64[runs]
examples:
  - given: {population: 100, first_cases: 5, contacts: 0., runs: 2, seed: 1}
    expect: {cases: [5, 5]}
  - given: {population: 100, first_cases: 5, contacts: 1000., runs: 2, seed: 1}
    expect: {cases: [100, 100]}
