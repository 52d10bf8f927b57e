% Each picture is built in a hidden figure, beside a plain plot of one curve.
unseen = @(code) ['figure(''visible'', ''off''); ' code '; close'];
pictures = {'plot_posterior', '0, 1, 1, 0.5'
            'plot_kl', '0, 1, 1, 0.5'
            'plot_errors', '0, 0.5, 0.3'
            'gkl_plot', 'fit'};
for row = pictures'
  bench('plots', row{1}, 'one picture', unseen(sprintf('%s(%s)', row{:})), ...
        {'one curve', unseen('plot(1:100)'), ''}, ...
        'setup', 'fit = gkl_glm((1:6)'', [3 5 4 8 9 9]'')');
end
