// The execution units from Gen12 on. They share most of an encoding, and leave it to software to order the accesses
// to registers.
#pragma once

#include "compiler/eu/isa/device.h"

namespace lockstep::eu::xe {

extern const Device gen12;
extern const Device hpg;
extern const Device lpg;  // Xe-HPG with doubles, which finish out of order.
extern const Device xe2;
extern const Device xe3;

}  // namespace lockstep::eu::xe
