// The long run. docs/testing.md describes it.

#include "tests/differential/campaign_main.h"
#include "tests/differential/control/trial.h"

int main(int argc, char** argv) {
  using yolk::differential::control::Tally;
  using yolk::differential::control::Trial;
  return yolk::differential::RunCampaign<Trial, Tally>(argc, argv);
}
