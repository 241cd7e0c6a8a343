#pragma once

namespace cenote {

/// How a posterior is found: by sampling it, or by a normal that approximates it.
enum class Inference { Nuts, Variational };

}  // namespace cenote
