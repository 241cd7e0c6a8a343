#include "cenote/table/read.h"

#include <cassert>
#include <fstream>

cenote::Table use_read() {
  std::ofstream("first.csv") << "g,x,y\na,0,1.1\na,1,2.9\nb,0,\n";
  const cenote::Table first = cenote::read_table("first.csv");
  const cenote::Table second = cenote::parse_table("g;x;y\nb;0;5,1\nb;1;6,9\n", "second",
                                                   {.separator = ';', .decimal = ','});
  const cenote::Table ages = cenote::parse_table("g,age\na,3\nb,4\n", "ages");
  cenote::Table all =
      cenote::assemble({first, second}, &ages,
                       {.categorical = {"g"}, .missing = {.drops_rows = true}, .keys = {"g"}});
  assert(first.origin() == "first.csv" && first.names().size() == 3);
  assert(all.rows() == 5 && all.has("age") && all.numbers("age")[4] == 4);
  assert(all.levels("g").labels.size() == 2 && all.column("g")[0] == "a");
  return all;
}
