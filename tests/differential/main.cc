// The long run. docs/testing.md describes it.

#include "tests/differential/campaign.h"
#include "tests/differential/campaign_main.h"

int main(int argc, char** argv) {
  using yolk::differential::Tally;
  using yolk::differential::Trial;
  return yolk::differential::RunCampaign<Trial, Tally>(argc, argv);
}
