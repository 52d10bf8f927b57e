% Runs every Octave case for bench/run.R, which passes the thread count.
addpath(fullfile(pwd(), 'octave', 'inst'), fullfile(pwd(), 'bench', 'octave'));
gkl_threads(str2double(argv(){end}));
cellfun(@source, glob('bench/cases/*.m'));
