% Runs the %! blocks of the files given, and fails unless every block passes.
set(0, 'defaultfigurevisible', 'off');
[passed, failed] = deal(0);
for file = argv()'
  [good, total] = test(make_absolute_filename(file{1}), 'quiet', stdout);
  passed = passed + good;
  % A file without tests is a mistake too.
  failed = failed + max(total, 1) - good;
end
fprintf('Octave tests: %d passed, %d failed\n', passed, failed);
exit(failed > 0 || passed == 0);
