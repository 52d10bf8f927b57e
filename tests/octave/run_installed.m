% run_installed.m TARBALL [SCRIPT...]: installs the package under the current folder, then runs its
% tests, every help example and demo, its entry points, and the scripts.
1;

% The lines that follow an "Example:" line and are indented further than it.
function code = help_examples(name)
  pattern = '(?m)^( +)Examples?\>[^\n]*\n((?:\1 +[^\n]*\n| *\n)+)';
  found = regexp([get_help_text(name) newline()], pattern, 'tokens');
  code = strjoin(cellfun(@(tokens) tokens{2}, found, 'UniformOutput', false), newline());
end

function run_alone(code_)
  assert(~isempty(strtrim(code_)), 'there is no example');
  shown_ = evalc(code_);
end

given = argv();
pkg('prefix', fullfile(pwd(), 'installed'), fullfile(pwd(), 'installed'));
pkg('local_list', fullfile(pwd(), 'packages'));
pkg('install', '-local', given{1});
pkg('load', 'gausskl');
folder = pkg('list', 'gausskl'){1}.dir;
warning('off', 'Octave:gnuplot-graphics');
graphics_toolkit('gnuplot');
set(0, 'defaultfigurevisible', 'off');

% `pkg test` succeeds whatever happens. Its last counts are the totals, and earlier ones are for one
% file. Those leave out a failed %!shared or %!function block, but the log marks every failure.
report = evalc('pkg test gausskl');
count = @(word) str2double(regexp(report, ['(?m)^ +' word ' +(\d+)'], 'tokens'){end}{1});
log = fileread('fntests.log');
failures = max(count('FAIL'), numel(regexp(log, '(?m)^!!!!! ')));
fprintf('Octave tests: %d passed, %d failed\n', count('PASS'), failures);
tests_pass = count('PASS') > 0 && failures == 0;
if ~tests_pass
  fputs(stdout, log);
end

[~, names] = cellfun(@fileparts, glob(fullfile(folder, '*.m')), 'UniformOutput', false);
described = pkg('describe', 'gausskl'){1};
indexed = cellfun(@(part) part.functions(:)', described.provides, 'UniformOutput', false);
jobs = {'INDEX', sprintf('assert(''%s'', '''')', strjoin(setxor(names, [indexed{:}])(:)'))};
for name = names'
  jobs(end + 1, :) = {['help ' name{1}], help_examples(name{1})};
  [demos, starts] = test(name{1}, 'grabdemo');
  for k = 1:numel(starts) - 1
    jobs(end + 1, :) = {['demo ' name{1}], demos(starts(k):starts(k + 1) - 1)};
  end
end
for entry = {'help gausskl', 'gkl_glm'; 'citation gausskl', 'Challis'; ...
             'demo gausskl', 'log evidence'; 'gausskl tour', 'Beyond the GLM'}'
  jobs(end + 1, :) = {entry{1}, sprintf('assert(any(strfind(evalc(''%s''), ''%s'')))', entry{:})};
end
for k = 2:numel(given)
  jobs(end + 1, :) = {given{k}, sprintf('source(''%s'')', given{k})};
end

failed = 0;
for k = 1:rows(jobs)
  try
    run_alone(jobs{k, 2});
  catch failure
    fprintf('%s: %s\n', jobs{k, 1}, failure.message);
    failed = failed + 1;
  end
  close('all');
end
fprintf('Octave examples: %d passed, %d failed\n', rows(jobs) - failed, failed);
exit(failed > 0 || ~tests_pass);
