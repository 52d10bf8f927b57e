function [values, aux, more] = draws_fit(fit, varargin)
% The core's draws for a linear model.
options = read_leading('n', varargin, ['type newdata offset trials weights y re.form ' ...
                       'allow.new.levels groups smooths ziformula dispformula effects prior'], 2);
[newdata, options] = take_option(options, 'newdata', []);
needs = 'mean';
if is_word(options, 'type', 'observation')
  needs = 'noise';
elseif is_word(options, 'type', 'log_lik')
  needs = 'response';
end
[fit, options] = new_rows(fit, newdata, options, needs);
if ~isfield(options, 'type')
  fit = without_design(fit);
end
draws = call_on_rows('draws', [{fit}, as_pairs(options)], [], ...
                     {'zi', 'ziformula', 'disp', 'dispformula'});
[values, aux, more] = deal(draws.values, draws.aux, rmfield(draws, {'values', 'aux'}));
if isfield(more, 'columns')
  more.columns = cellstr(more.columns);
  values = reshape(values, size(values, 1), [], numel(more.columns));
end
end
