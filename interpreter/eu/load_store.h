// The messages of the load and store cache, from Xe-HPG, which only outside code sends.
#pragma once

#include "interpreter/eu/exchange.h"

namespace lockstep::simulator {

void load_or_store(const Exchange& exchange, const eu::Inst& send);

}  // namespace lockstep::simulator
