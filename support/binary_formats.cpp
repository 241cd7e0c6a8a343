#include "support/binary_formats.h"

#include "support/error.h"
#include "support/text.h"

namespace cenote {

void refuse_binary_format(std::string_view bytes, std::string_view origin) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw UserError(printable(origin) + " is a workbook or an archive; save the sheet as CSV");
  }
  if (bytes.starts_with("PAR1\x15") || bytes.starts_with("ARROW1\0"sv)) {
    throw UserError(printable(origin) + " is in Parquet's or Arrow's format; save it as CSV");
  }
  if (bytes.starts_with("\x89HDF\r\n")) {
    throw UserError(printable(origin) + " is a fit or another HDF5 file, but text is needed here");
  }
  const bool is_bzip2 = bytes.starts_with("BZh") && bytes.substr(3).find("1AY&SY") == 1;
  if (is_bzip2 || bytes.starts_with("\3757zXZ") || bytes.starts_with("\x28\xb5\x2f\xfd")) {
    throw UserError(printable(origin) + " is compressed, and only gzip is read; unpack it first");
  }
}

}  // namespace cenote
