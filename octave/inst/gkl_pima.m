function [X, y, names] = gkl_pima()
% GKL_PIMA  Diabetes in 532 women of Pima heritage, for examples.
%   [X, Y, NAMES] = GKL_PIMA() gives the number of pregnancies, plasma glucose, body mass index,
%   diabetes pedigree and age in the columns of X. Y is 1 for the women who had diabetes.
%
%   The US National Institute of Diabetes and Digestive and Kidney Diseases collected the records
%   (Smith, Everhart, Dickson, Knowler and Johannes, 1988). This copy is of Pima.tr and Pima.te in
%   the R package MASS, by Venables and Ripley (GPL-2 or GPL-3).
%
%   Example:
%     [X, y, names] = gkl_pima();
%     disp(mean(y))
%
%   See also GKL_DEMO.
records = dlmread(fullfile(fileparts(mfilename('fullpath')), 'data', 'pima.csv'), ',', 1, 0);
X = records(:, 1:5);
y = records(:, 6);
names = {'npreg', 'glu', 'bmi', 'ped', 'age'};
end
