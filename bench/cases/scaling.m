% Ten times the rows may take twelve times as long. In each call, # stands for the model's number.
calls = {'gkl_glm', 5, 'result = gkl_glm(X#, y#, ''binomial'')'
         'gkl_predict', 5, '[result, bounds] = gkl_predict(fit#, X#)'
         'gkl_loo', 5, 'result = gkl_loo(fit#)'
         'gkl_check', 4, 'result = gkl_check(fit#)'
         'gkl_draws', 4, 'result = gkl_draws(fit#, 100, ''type'', ''observation'')'};
model = ['X# = randn(3e%d, 7); y# = rand(size(X#, 1), 1) < 1 ./ (1 + exp(-X#(:, 1))); ' ...
         'fit# = gkl_glm(X#, y#, ''binomial''); '];
for row = calls'
  [name, power, call] = row{:};
  setup = [sprintf(strrep(model, '#', '1'), power), sprintf(strrep(model, '#', '2'), power - 1)];
  bench('scaling', name, sprintf('3e%d x 8', power), strrep(call, '#', '1'), ...
        {'a tenth of the rows', strrep(call, '#', '2'), ''}, 'setup', setup, 'target', 1 / 12);
end
