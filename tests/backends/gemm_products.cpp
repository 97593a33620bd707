#include "gemm_products.hpp"

#include <gtest/gtest.h>

#include "base/json.hpp"
#include "measure/checking.hpp"
#include "measure/gemm/matrices.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

using namespace gemm;

struct Case {
  Problem problem;
  int64_t split_k = 1;
  bool has_large_tiles = false;  // those of the first guess for 4096 x 4096 x 4096
};

// Rows of whole vectors and ragged ones, each with edges in every direction and more steps than there are stages.
const std::vector<Case> cases = {{{37, 72, 264, Number::fp16}},
                                 {{131, 67, 53}, 2},
                                 {{3, 133, 263, Number::bf16}, 2},
                                 {{132, 136, 28}, 1, true},
                                 {{130, 136, 136, Number::bf16}, 1, true},
                                 {{7, 132, 260}, 2},
                                 {{1, 1, 1}},
                                 {{1, 1, 1, Number::fp16}},
                                 {{587, 1, 3}},
                                 {{19, 133, 263, Number::bf16}, 2},
                                 // Long enough for truncated sums to show.
                                 {{16, 16, 4096, Number::fp16}}};

int64_t setting(const char* name, int64_t usual) {
  return parse_integer(environment_variable(name).value_or("")).value_or(usual);
}

void expect_right(Implementation& implementation, Executor& executor, Matrices& matrices, const Value& config) {
  SCOPED_TRACE(json_line(matrices.operands().problem.params(implementation.name())) + json_line(config));
  implementation.prepare(matrices.operands(), config);
  matrices.poison_product();
  implementation.enqueue(1);
  executor.wait();
  double error = 0;
  EXPECT_NO_THROW(error = matrices.checked_error());
  const Problem& problem = matrices.operands().problem;
  const double explained = implementation.explained_error(problem, config);
  EXPECT_LT(error, problem.k > 1000 ? 1e-4 : 3e-6);
  // On few elements, the error is luck.
  if (explained > 0 && matrices.checked_elements() >= 200) {
    EXPECT_LT(error, explained);
  }
}

void expect_drawn_ones_right(Implementation& implementation, Executor& executor, Matrices& matrices, Random& random) {
  const tune::Space space = implementation.space(matrices.operands().problem);
  for (int64_t draws = setting("RIGFIT_TEST_GEMM_DRAWS", 0); draws > 0; --draws) {
    try {
      expect_right(implementation, executor, matrices, space.config_at(space.draw(random, 1000).value()));
    } catch (const Rejected& rejected) {
      EXPECT_EQ(rejected.status(), TrialStatus::over_limit) << rejected.what();
    }
  }
}

}  // namespace

void expect_every_copy_of_b_used(Backend backend, Executor& executor, const Device& device) {
  const Problem problem{3, 8, 8};
  const Implementations implementations = implementations_of(backend, executor, device);
  for (const auto& implementation : implementations.available) {
    if (implementation->why_not(problem)) continue;
    SCOPED_TRACE(implementation->name());
    Matrices matrices(executor, problem);
    matrices.rotate_b(executor, 2);
    try {
      implementation->prepare(matrices.operands(), implementation->first_guess(problem));
    } catch (const Error& error) {
      if (error.failure() == Failure::absent) GTEST_SKIP() << error.what();  // no compiler
      throw;
    }
    // With one of two copies spoilt, every other product must be wrong.
    poison(*matrices.operands().b, 0, problem.k * problem.n * problem.element_bytes());
    int wrong = 0;
    for (int product = 0; product < 4; ++product) {
      implementation->enqueue(1);
      try {
        EXPECT_LT(matrices.checked_error(), 3e-6);
      } catch (const Error&) {
        ++wrong;
      }
    }
    EXPECT_EQ(wrong, 2);
  }
}

void expect_right_products(Backend backend, Executor& executor, const Device& device) {
  const Implementations implementations = implementations_of(backend, executor, device);
  Random random(1);
  int64_t checked = 0;
  for (const auto& [problem, split_k, has_large_tiles] :
       std::span(cases).first(setting("RIGFIT_TEST_GEMM_CASES", std::ssize(cases)))) {
    Matrices matrices(executor, problem);
    Strings done;
    // It compiles for seconds, so it gets one shape, and none in a shortened run.
    if (problem != cases[3].problem) done.emplace_back("CLBlast");
    for (const auto& implementation : implementations.available) {
      if (has(done, implementation->name()) || implementation->why_not(problem)) continue;
      done.push_back(implementation->name());
      Value config = implementation->first_guess(has_large_tiles ? Problem{4096, 4096, 4096, problem.dtype} : problem);
      if (implementation->name() == own_name) config.set("split_k", split_k);
      try {
        expect_right(*implementation, executor, matrices, config);
      } catch (const Error& error) {
        if (error.failure() == Failure::absent) GTEST_SKIP() << error.what();  // no compiler
        if (implementation->name() == own_name || dynamic_cast<const Rejected*>(&error) == nullptr) throw;
      }
      if (implementation->name() != own_name) continue;
      ++checked;
      expect_drawn_ones_right(*implementation, executor, matrices, random);
    }
  }
  EXPECT_GT(checked, 0);
}

}  // namespace rigfit
