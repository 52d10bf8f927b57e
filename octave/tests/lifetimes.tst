% No result may live in memory that the MEX file frees. Octave 7 copies what newer versions lend, so
% it is the newer ones that put these to the test.

%!function overwrite_freed_memory()
%!  for count = [5000 8192 16384 70000]
%!    litter = arrayfun(@(k) repmat(-7, count, 1), 1:20, 'UniformOutput', false);
%!  end
%!endfunction

%!function p = remembering(x, store)
%!  store(store.Count + 1) = {x, sum(x(:))};
%!  p = x(:, 1) .^ 2;
%!endfunction

%!function density = remembering_density(eta, y, store)
%!  store(store.Count + 1) = {eta, sum(eta)};
%!  store(store.Count + 1) = {y, sum(y)};
%!  density = -(y - eta) .^ 2 / 2;
%!endfunction

%!function assert_intact(store)
%!  overwrite_freed_memory();
%!  assert(store.Count > 0);
%!  for kept = values(store)
%!    assert(sum(kept{1}{1}(:)), kept{1}{2});
%!  end
%!endfunction

%!test  % a function returns its argument
%! rand('state', 1);
%! assert(gkl_invert(@(x) x, 0, 1, prior_flat()).mean, 2 / 3, 2e-3);

%!test  % a function returns a slice of its argument
%! rand('state', 1);
%! assert(gkl_invert(@(x) x(:, 1), [0 0], [1 1], prior_flat()).mean, [2 / 3; 1 / 2], 2e-3);

%!test  % a log density returns its argument
%! means = linspace(-1, 1, 5000)';
%! assert(expected_loglik(0, means, 1, @(eta, y) eta), means, 1e-9);

%!test  % a classifier keeps its argument
%! store = containers.Map('KeyType', 'double', 'ValueType', 'any');
%! inversion = gkl_invert(@(x) remembering(x, store), 0, 1, prior_flat());
%! assert_intact(store);

%!test  % a log density keeps its arguments
%! store = containers.Map('KeyType', 'double', 'ValueType', 'any');
%! terms = expected_loglik((1:500)', 0, 1, @(eta, y) remembering_density(eta, y, store));
%! assert_intact(store);

%!test  % ranges, which have no memory until the MEX file asks for it, come back in a fit
%! fit = gkl_fit([ones(5000, 1), sin(1:5000)'], 1:5000, 'gaussian', 'prior', prior_flat(), ...
%!               'offset', 5000:-1:1);
%! overwrite_freed_memory();
%! assert(fit.data.y(:), (1:5000)');
%! assert(fit.data.offset(:), (5000:-1:1)');

%!test  % so does a diagonal matrix
%! fit = gkl_gp(eye(70), sin(1:70)', 'gaussian');
%! overwrite_freed_memory();
%! assert(fit.data.x, full(eye(70)));

%!test  % and a range inside a struct
%! prior_with_range = setfield(prior_normal(0, 1), 'scale', 1:2);
%! inversion = gkl_invert(@(x) x(:, 1) .^ 2, [0 0], [1 1], prior_with_range);
%! overwrite_freed_memory();
%! assert(inversion.prior.scale, [1 2]);

%!test  % large results are separate arrays, and leave their arguments alone
%! shift = linspace(0, 1, 70000);
%! [fp, fn] = error_rates(shift, 0.5, 0.3);
%! kl = kl_normal(1:70000, 1, 0, 1);
%! overwrite_freed_memory();
%! assert(shift, linspace(0, 1, 70000));
%! assert(kl, (1:70000) .^ 2 / 2, -1e-14);
%! [last_fp, last_fn] = error_rates(1, 0.5, 0.3);
%! assert([fp(end), fn(end)], [last_fp, last_fn], -1e-12);
