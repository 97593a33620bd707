#pragma once

#include "api/call.hpp"
#include "operations/core/probe.hpp"
#include "operations/core/resolve.hpp"
#include "operations/core/select.hpp"

// The results of the core's operations, as records of the C interface.
namespace rigfit::api {

using operations::Session;

template <class Answer>
Record record_from(const Answer& answer, Session& session) {
  return std::make_unique<rigfit_record>((*session.redaction)(encode(answer)));
}

Record record_from(const operations::SharedMachine& machine, Session& session);
Record record_from(const operations::SelectResult& result, Session& session);
Record record_from(const operations::ResolveResult& result, Session& session);

// Its host answers with these figures, and is probed again for what changes by the second.
Record profile_record(const Profile& profile, const operations::Machine& origin, operations::Redaction& redaction);

}  // namespace rigfit::api
