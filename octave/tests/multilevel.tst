%!shared d, fit
%! d = gkl_sleepstudy();
%! fit = gkl_glm('Reaction ~ Days + (Days | Subject)', d);

%!test % A matrix with groups and smooths gives the fit of the formula.
%! slopes = struct('name', 'Subject', 'level', str2double(d.Subject), 'z', [ones(180, 1), d.Days]);
%! same = gkl_glm(d.Days, d.Reaction, 'groups', slopes);
%! assert([same.mean, same.sd], [fit.mean, fit.sd], 1e-8);
%! assert(gkl_effects(same).level, gkl_effects(fit).level);
%! assert(gkl_predict(same, 3, 'groups', struct('level', 309, 'z', [1 3])), ...
%!        gkl_predict(fit, struct('Days', 3, 'Subject', '309')), 1e-8);
%! curved = gkl_glm('Reaction ~ s(Days, k = 5) + (1 | Subject)', d);
%! same = gkl_glm([], d.Reaction, 'groups', d.Subject, 'smooths', struct('x', d.Days, 'k', 5));
%! assert(gkl_predict(same, zeros(2, 0), 'smooths', [1; 4.5], 're.form', NaN), ...
%!        gkl_predict(curved, struct('Days', [1; 4.5]), 're.form', NaN), 1e-8);
%! assert(gkl_predict(curved, struct('Days', 2, 'Subject', '308')), gkl_predict(curved)(3), 1e-8);

%!test % A level's prediction is the population's plus its effects.
%! effects = gkl_effects(fit);
%! own = effects.mean(strcmp(effects.level, '335'));
%! row = struct('Days', 4, 'Subject', 335);
%! assert(gkl_predict(fit, row), [1 4] * (fit.mean + own), 1e-8);
%! assert(gkl_predict(fit, row, 're.form', '~ (1 | Subject)'), [1 4] * fit.mean + own(1), 1e-8);
%! assert(gkl_predict(fit, struct('Days', 4), 're.form', NaN), [1 4] * fit.mean, 1e-8);
%! assert(gkl_predict(fit, [], 're.form', {})(5), [1 4] * fit.mean, 1e-8);

%!test % Rows of one new level share a draw.
%! rows = struct('Days', 0, 'Subject', {{'new'; 'other'; 'new'}});
%! draws = gkl_draws(fit, 50, 'newdata', rows, 'allow.new.levels', true);
%! assert(draws(:, 1), draws(:, 3));
%! assert(all(draws(:, 1) ~= draws(:, 2)));
%! [~, ~, more] = gkl_draws(fit, 7, 'effects', true);
%! assert([size(more.hyper), size(more.effects)], [7 4 7 36]);

%!test % Effects keep their labels in any order of the rows, and a missing group drops its row.
%! data = struct('g', {{'m'; 'z'; 'a'; ''; 'z'; 'm'; 'a'}}, 'y', [-9 9 0.5 3 8.5 -8 0]');
%! mixed = gkl_glm('y ~ (1 | g)', data);
%! effects = gkl_effects(mixed);
%! assert([effects.level, num2cell(round(effects.mean / 9))], {'a', 0; 'm', -1; 'z', 1});
%! assert(mixed.dropped, 4);
%! assert(gkl_glm([], data.y, 'groups', data.g).dropped, 4);
%! assert(isnan(gkl_predict(mixed, data)), (1:7)' == 4);

%!test % Independent effects are a term each.
%! apart = gkl_glm('Reaction ~ Days + (Days || Subject)', d);
%! assert(gkl_glm('Reaction ~ Days + (1 | Subject) + (0 + Days | Subject)', d).sd, apart.sd);
%! assert(~any(strcmp(gkl_hyper(apart).parameter, 'cor')));

%!error <allow.new.levels> gkl_predict(fit, struct('Days', 1, 'Subject', 1))
%!error <no column `Subject`.*re.form> gkl_predict(fit, struct('Days', 1))
%!error <does not have> gkl_predict(fit, d, 're.form', '~ (1 | Days)')
%!error <must stand alone> gkl_glm('Reaction ~ Days:(1 | Subject)', d)
%!error <has 3 rows, but needs 180> gkl_glm(d.Days, d.Reaction, 'groups', 1:3)
%!error <as many in `groups`> gkl_predict(gkl_glm(d.Days, d.Reaction, 'groups', d.Subject), 1)
