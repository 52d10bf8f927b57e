function variable = lifetimes(node)
% The response Surv(time, event), Surv(entry, time, event), or Surv(lower, upper, type =
% "interval2"), as in R's survival package. The parts of NODE have been computed.
given = call_operands(node, {'time', 'time2', 'event', 'type'}, 1);
type = 'right';
if ~isempty(given.type)
  type = [given.type.labels{:}];
end
times = struct2cell(rmfield(given, 'type'));
times = times(~cellfun('isempty', times));
is_column = @(part) any(strcmp(part.kind, {'number', 'logical'})) ...
                    && isequal(size(part.x), [size(given.time.x, 1), 1]);
if ~all(cellfun(is_column, times))
  refuse('type', 'In `%s`: each part must be a column of numbers.', node.label);
end
times = cellfun(@(part) part.x, times, 'UniformOutput', false);
entry = -Inf(size(times{1}));
if numel(times) == 3 && any(strcmp(type, {'right', 'counting'}))
  [entry, times, type] = deal(times{1}, times(2:3), 'right');
elseif numel(times) == 1 && strcmp(type, 'right')
  times{2} = ones(size(entry));
end
if numel(times) ~= 2 || ~any(strcmp(type, {'right', 'left', 'interval2'}))
  refuse('domain', ['`%s` must be like Surv(time, event), Surv(entry, time, event), Surv(time, ' ...
                    'event, type = "left") or Surv(lower, upper, type = "interval2").'], ...
                    node.label);
end
if strcmp(type, 'interval2')
  ends = [times{:}];
  is_open = isnan(ends) & ~all(isnan(ends), 2);
  ends(is_open(:, 1), 1) = -Inf;
  ends(is_open(:, 2), 2) = Inf;
else
  ends = [times{1}, times{1}];
  is_right = strcmp(type, 'right');
  ends(is_censored(times{2}, node.label), 1 + is_right) = Inf * (2 * is_right - 1);
  ends(isnan(times{2}), :) = NaN;
end
variable = new_variable('lifetime', [ends, entry]);
end

function answer = is_censored(event, label)
% An event is 1 among 0 and 1, or 2 among 1 and 2.
event = event - (max(event) == 2);
row = find(event ~= 0 & event ~= 1 & ~isnan(event), 1);
if ~isempty(row)
  refuse('domain', 'In `%s`: the event must be 0 or 1, or else 1 or 2, but row %d is not.', ...
         label, row);
end
answer = event == 0;
end
