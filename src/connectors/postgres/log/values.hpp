#pragma once

#include "data/text_form.hpp"

namespace rowhaul::postgres {

/// Reads a value as the server prints it with our session's settings.
using TextDecoder = Parser;

/// Null for a type that only the server can put into the form in which a copy reads it.
TextDecoder text_decoder_for(const Type& type);

}  // namespace rowhaul::postgres
