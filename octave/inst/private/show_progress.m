function show_progress(line)
% Each line overwrites the last, and an empty one clears the display. Scripts see nothing.
  options = cmdline_options();
  scripted = ~isempty(options.code_to_eval) || ~isempty(options.remaining_args);
  [info, failed] = stat(stdin);
  if isguirunning() || (~scripted && ~failed && S_ISCHR(info.mode))
    fprintf(2, '\r%-79.79s\r', line);
  end
end
