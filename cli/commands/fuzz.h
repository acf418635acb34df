#pragma once

#include "cli/commands/campaign_setup.h"

namespace lockstep::cli {

struct FuzzArguments : CampaignArguments {
  std::vector<std::string> words;  // All that follows the program's name, for the shards of a Slurm job.
  std::string out = "lockstep-out";
  uint64_t shard = 1, shards = 1;
  std::optional<uint64_t> slurm;
  std::string sbatch;
  std::vector<std::string> mutated, avoided;
  std::string tapes;
  bool fresh = false;
};

}  // namespace lockstep::cli
