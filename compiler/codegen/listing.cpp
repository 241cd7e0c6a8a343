#include "compiler/codegen/listing.h"

#include <algorithm>
#include <cctype>
#include <regex>

#include "compiler/codegen/host.h"
#include "compiler/ir/primitive.h"
#include "compiler/ir/print.h"

namespace cenote::codegen {
namespace {

/// What lies at each address that the code refers to.
class Places {
 public:
  void add(const void* address, std::string name, std::size_t bytes = 0) {
    std::ranges::replace_if(name, [](unsigned char it) { return std::isalnum(it) == 0; }, '_');
    places_.try_emplace(reinterpret_cast<std::uintptr_t>(address), std::move(name), bytes);
  }

  void add(ir::Expr node) {
    add(scalar_routine(node->op), ir::name_of(node->op));
    for (const std::size_t lanes : {native_lanes(), widest_lanes()}) {
      add(vector_routine(node->op, lanes), "vector_" + ir::name_of(node->op));
      if (node->op == ir::Op::LogNormalCdf) {
        add(vector_erfc(lanes), "vector_erfc");
        add(vector_routine(ir::Op::Log, lanes), "vector_log");
      }
    }
    if (node->data) {
      add(node->data->storage(), "data_" + node->name,
          (node->data->size() + vector_slack) * (node->data->is_compact() ? 1 : sizeof(double)));
    }
    if (node->primitive) {
      add(&*node, node->primitive->name());
    }
    for (const auto& [target, source, table] : node->maps) {
      if (table != nullptr) {
        add(table->entries.data(),
            node->graph->name_of(target) + "_of_" + node->graph->name_of(source),
            table->entries.size() * sizeof(std::int32_t));
      }
    }
  }

  /// Empty for a number that is no address.
  std::string name_of(std::uintptr_t address) const {
    const auto place = places_.lower_bound(address);
    if (place == places_.end() || address - place->first > place->second.second) {
      return "";
    }
    return place->second.first +
           (address > place->first ? "+" + std::to_string(address - place->first) : "");
  }

 private:
  std::map<std::uintptr_t, std::pair<std::string, std::size_t>, std::greater<>> places_;
};

Places places_in(const Plan& plan) {
  ir::Exprs nodes;
  for (const Procedure& procedure : plan.procedures) {
    for (const Kernel& kernel : procedure.kernels) {
      std::ranges::copy(kernel.nodes, std::back_inserter(nodes));
    }
  }
  Places places;
  for (const ir::Expr node : ir::reachable(nodes)) {
    places.add(node);
  }
  for (const auto& [name, address] : emitters_own_addresses()) {
    places.add(address, name, vector_slack * sizeof(double));
  }
  return places;
}

}  // namespace

std::string with_names(const std::string& listing, const Plan& plan) {
  const Places places = places_in(plan);
  const std::regex unnamed(R"(inttoptr \(i64 (\d+) to ptr\)|\b(\d{7,18})\b)");
  std::string text;
  auto copied = listing.begin();
  for (std::sregex_iterator found(listing.begin(), listing.end(), unnamed);
       found != std::sregex_iterator(); ++found) {
    const std::smatch& match = *found;
    const std::string name = places.name_of(std::stoull(match.str(1) + match.str(2)));
    if (name.empty()) {
      continue;
    }
    text.append(copied, match[0].first).append(match[1].matched ? "@" : "").append(name);
    copied = match[0].second;
  }
  return text.append(copied, listing.end());
}

}  // namespace cenote::codegen
