%!shared d, fit
%! [X, y, names] = gkl_pima();
%! d = cell2struct(num2cell([X, y], 1), [names, {'ill'}], 2);
%! d.old = d.age > 35;
%! fit = gkl_glm('ill ~ glu + bmi + old', d, 'binomial');

%!function count = axes_count(window)
%!  count = numel(findobj(window, 'type', 'axes', 'tag', ''));
%!endfunction

%!test % Each plot keeps to its axes, and the next one replaces it.
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! right = subplot(1, 2, 2);
%! left = subplot(1, 2, 1);
%! own = plot(left, 1:3);
%! place = get(right, 'position');
%! calls = {{fit, 'prior'}, {fit}, {fit, 'residuals'}, {gkl_check(fit, 200)}, {gkl_sensitivity(fit)}, ...
%!          {fit, 'prediction'}};
%! panels = [4 0 2 4 0 0];
%! for k = 1:numel(calls)
%!   gkl_plot(right, calls{k}{:});
%!   assert(gca, left);
%!   assert(get(left, 'children'), own);
%!   assert(axes_count(window), 2 + panels(k));
%!   for ax = setdiff(findobj(window, 'type', 'axes', 'tag', ''), left)'
%!     assert(get(ax, 'position')(1) > 0.5);
%!   end
%! end
%! assert(get(right, 'position'), place, 1e-12);
%! assert(get(right, 'visible'), 'on');

%!test % Curves by level are predictions, with the rest held where the plot says.
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! drawn = gkl_plot(fit, 'prediction', 'which', 'glu', 'by', 'old');
%! rows = struct('glu', [drawn.grid; drawn.grid], 'bmi', mean(d.bmi), 'old', (1:202)' > 101);
%! assert(drawn.fit, gkl_predict(fit, rows), 1e-12);
%! assert(drawn.curves, {'old = FALSE'; 'old = TRUE'});
%! assert(get(get(gca, 'title'), 'string'), 'At bmi = 32.89');
%! assert(gkl_plot(fit, 'prediction', 'which', 'old').levels, {'FALSE'; 'TRUE'});

%!test % The residuals drawn are the quantile residuals.
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! linear = gkl_glm('bmi ~ glu', d);
%! drawn = gkl_plot(linear, 'residuals', 'which', 'quantiles');
%! assert(drawn.sorted, sort(gkl_residuals(linear, 'quantile')), 1e-12);
%! assert(corr(drawn.residual, gkl_residuals(linear, 'response')), 1, 1e-9);
%! assert(axes_count(window), 1);

%!error <`ax` must be a handle> gkl_plot(3.5, fit)
%!error <must name one of the predictors: glu, bmi, old> gkl_plot(fit, 'prediction', 'which', 'age')
%!error <must be one of: coefficients> gkl_plot(fit, 'pie')
