%!test % The sleep study, from its file to a table and a figure.
%! file = fopen(fullfile(fileparts(which('gkl_glm')), 'data', 'sleepstudy.csv'));
%! header = strsplit(fgetl(file), ',');
%! study = cell2struct(textscan(file, '%f %f %s', 'Delimiter', ','), header, 2);
%! fclose(file);
%! fit = gkl_glm('Reaction ~ Days + (Days | Subject)', study);
%! parallel = gkl_glm('Reaction ~ Days + (1 | Subject)', study);
%! assert(gkl_compare(fit, parallel).probability(1) > 0.999);
%!
%! % The design is balanced, so the population's line is the mean of the subjects' own, and the
%! % noise is what those lines leave. A weak prior moves neither far.
%! lines = [ones(10, 1), (0:9)'] \ reshape(study.Reaction, 10, 18);
%! noise = norm(study.Reaction - vec([ones(10, 1), (0:9)'] * lines)) / sqrt(180 - 36);
%! table = gkl_summary(fit);
%! assert(abs(table.mean - mean(lines, 2)) < 0.02 * table.sd);
%! assert(table.sd, std(lines, 0, 2) / sqrt(18), -0.12);
%! assert(table.aux(1), noise, -0.02);
%! printed = evalc('gkl_summary(fit)');
%! assert(regexp(printed, '\nDays +10\.4\d* .*\nsd of Days by Subject +6\.', 'once') > 0);
%!
%! window = figure('visible', 'off');
%! closer = onCleanup(@() close(window));
%! curves = gkl_plot(subplot(2, 2, 1), fit, 'prediction', 'by', 'Subject');
%! gkl_plot(subplot(2, 2, 2), fit, 'residuals', 'which', 'quantiles');
%! effects = gkl_plot(subplot(2, 1, 2), fit, 'effects');
%! assert(curves.y, study.Reaction, 1e-9);
%! [~, steepest] = max(lines(2, :));
%! assert(effects{2}.levels{end}, study.Subject{10 * steepest});
%! picture = [tempname() '.svg'];
%! print(window, '-dsvg', picture);
%! drawn = fileread(picture);
%! delete(picture);
%! for label = {'Reaction', 'Normal quantile', 'Days by Subject'}
%!   assert(~isempty(strfind(drawn, label{1})), label{1});
%! end
