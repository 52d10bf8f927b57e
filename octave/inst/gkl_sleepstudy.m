function study = gkl_sleepstudy()
% GKL_SLEEPSTUDY  Reaction times of 18 people over ten days of a sleep study, for examples.
%   STUDY = GKL_SLEEPSTUDY() is a struct of three columns: Reaction, the day's mean reaction time in
%   ms; Days, counted from 0; and Subject, as text.
%
%   The study is by Belenky and others (2003). This copy is of sleepstudy in the R package lme4, by
%   Bates, Maechler, Bolker and Walker (GPL-2 or later).
%
%   Example:
%     study = gkl_sleepstudy();
%     disp(mean(study.Reaction))
%
%   See also GKL_GLM, GKL_PIMA.
text = fileread(fullfile(fileparts(mfilename('fullpath')), 'data', 'sleepstudy.csv'));
columns = textscan(text, '%f %f %s', 'Delimiter', ',', 'HeaderLines', 1);
study = cell2struct(columns, {'Reaction', 'Days', 'Subject'}, 2);
end
