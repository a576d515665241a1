_target_: recbench.models.personalpop.PersonalPop
traits:
  title: PersonalPop
  reads_histories: true
  sequential: true
