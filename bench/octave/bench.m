function bench(group, name, size_label, ours, peers, varargin)
% One row of the benchmark, as in bench/run.R; see bench/README.md. All code is given as text.
  title = strjoin({'Octave', group, name, num2str(size_label)});
  if isempty(regexp(title, getenv('GKL_BENCH_PATTERN'), 'once'))
    return
  end
  fprintf(2, '%s\n', title);
  options = struct('setup', '', 'limit', '', 'target', NaN);
  for k = 1:2:numel(varargin)
    assert(isfield(options, varargin{k}), 'There is no option %s.', varargin{k});
    options.(varargin{k}) = varargin{k + 1};
  end
  codes = {'ours', ours, ''};
  codes(1 + (1:rows(peers)), 1:columns(peers)) = peers;
  if ~isempty(options.limit)
    codes(end + 1, 1:2) = {'limit', options.limit};
  end
  rand('state', 1);
  randn('state', 1);
  data = set_up(options.setup);
  for k = 1:rows(codes)
    [label, code, package] = codes{k, :};
    if ~isempty(package)
      if isempty(pkg('list', package))
        fprintf(2, '  skipped %s, which needs %s\n', label, package);
        continue
      end
      warning('off', 'Octave:shadowed-function', 'local');
      pkg('load', package);
    end
    [seconds, megabytes] = measure(code, data, str2double(getenv('GKL_BENCH_BUDGET')));
    if ~isempty(package)
      pkg('unload', package);
    end
    file = fopen(getenv('GKL_BENCH_FILE'), 'a');
    fprintf(file, 'Octave\t%s\t%s\t%s\t%g\t%s\t%g\t%g\n', group, name, num2str(size_label), ...
            options.target, label, seconds, megabytes);
    fclose(file);
  end
end

function data_ = set_up(code_)
  eval([code_ ';']);
  for name_ = who()'
    data_.(name_{1}) = eval(name_{1});
  end
end

function seconds_ = time_batch(code_, data_, count_)
  for name_ = setdiff(fieldnames(data_), {'code_'})(:)'
    eval([name_{1} ' = data_.' name_{1} ';']);
  end
  eval(['start_ = tic(); for repeat_ = 1:count_, ' code_ '; end; seconds_ = toc(start_);']);
end

function megabytes = resident(field)
  megabytes = NaN;
  if exist('/proc/self/status', 'file')
    found = regexp(fileread('/proc/self/status'), [field ':\s*(\d+)'], 'tokens', 'once');
    megabytes = str2double(found{1}) / 1024;
  end
end

% The same scheme as bench/measure.R.
function [seconds, megabytes] = measure(code, data, budget)
  file = fopen('/proc/self/clear_refs', 'w');
  if file >= 0
    fputs(file, '5');
    fclose(file);
  end
  before = resident('VmRSS');
  times = time_batch(code, data, 1);
  megabytes = resident('VmHWM') - before;
  count = 1;
  if times < max(3 * budget, 1)
    times = time_batch(code, data, count);
    while times < 0.005
      count = 4 * count;
      times = time_batch(code, data, count);
    end
    while numel(times) < 3 || sum(times) < budget
      times(end + 1) = time_batch(code, data, count);
    end
  end
  seconds = median(times) / count;
end
