#include "cenote/workflow/complete_rows.h"

#include <cassert>

cenote::Table use_complete_rows(const cenote::Table& table, const cenote::Model& model) {
  cenote::Table complete = cenote::complete_rows(table, model, {});
  assert(complete.rows() == 4);
  assert(cenote::complete_design(complete, model, {}).rows() == 4);
  assert(cenote::complete_new_rows(table, model, cenote::bind_table(model, complete)).rows() == 5);
  return complete;
}
