// Shares a range of work among unequal ranks: once, from measured costs, or as it goes, from a queue.
#pragma once

#include <multigrain/balance/calibration.hpp>
#include <multigrain/balance/splitter.hpp>
#include <multigrain/balance/work_queue.hpp>
