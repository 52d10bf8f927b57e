% draw_names.m FOLDER NAME...: writes each summary, and each plot as SVG, of a model with six names.
[folder, names] = deal(argv(){1}, argv()(2:end));
warning('off', 'Octave:gnuplot-graphics');
graphics_toolkit('gnuplot');
set(0, 'defaultfigurevisible', 'off');
x = reshape(sin((1:120) .^ 2), 20, 6);
y = cos(1:20)' > 0;
prior = prior_normal(0, 2);
fit = gkl_fit(x, y, 'binomial', 'prior', prior, 'names', names);
gp = gkl_gp(x, y, 'gaussian', 'kernel', kernel_se('ard', true), 'aux', 1, 'names', names);
inversion = gkl_invert(fit, x(1, :) - 3, x(1, :) + 3, prior, 'tolerance', 0.05, 'features', names);
results = {fit, gkl_sensitivity(fit), gkl_check(fit), inversion, gkl_recovery(inversion, x, y)};

function write(folder, name, text)
  file = fopen(fullfile(folder, name), 'a');
  fputs(file, text);
  fclose(file);
end

function draw(folder, name, varargin)
  clf();
  gkl_plot(varargin{:});
  picture = [tempname() '.svg'];
  print('-dsvg', picture);
  write(folder, [name '.svg'], fileread(picture));
  delete(picture);
end

for result = [results, {gp}]
  write(folder, [result{1}.kind '.txt'], evalc('gkl_summary(result{1})'));
end
for result = results
  draw(folder, result{1}.kind, result{1});
end
draw(folder, 'prior', fit, 'prior');
for k = 1:6
  draw(folder, 'prediction', fit, 'prediction', 'which', k);
  draw(folder, 'gp', gp, 'which', [k, 1](1:1 + (k == 2)));
end
