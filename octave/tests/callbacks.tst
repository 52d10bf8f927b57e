% What passes between the core and a user's function.

%!error id=my:own expected_loglik(0, 0, 1, @(eta, y) error('my:own', 'mine') + 1)
%!error <100% mine> expected_loglik(0, 0, 1, @(eta, y) error('my:own', '100%% mine') + 1)
%!error id=gausskl:callback expected_loglik(0, 0, 1, @(eta, y) {eta})

%!test
%! inner = @(eta, y) expected_loglik(y, eta, 1, 'gaussian', 'aux', 1);
%! assert(expected_loglik(0, 0.5, 1, inner), -log(2 * pi) / 2 - (0.25 + 2) / 2, 1e-8);
