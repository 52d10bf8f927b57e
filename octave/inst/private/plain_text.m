function text = plain_text(text)
% Makes a string, or a cell of them, safe to draw. Octave hands text to gnuplot unescaped, where a
% quote ends it and backticks run a command.
toolkit = '__graphics_toolkit__';
if isprop(gcf, toolkit) && strcmp(get(gcf, toolkit), 'gnuplot')
  for special = ['\"`' char([10 13])]
    text = strrep(text, special, sprintf('\\%03o', double(special)));
  end
end
end
