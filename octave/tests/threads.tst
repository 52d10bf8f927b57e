% gkl_threads, and through it the gateway's reading of each type.

%!test
%! before = gkl_threads(1);
%! assert(gkl_threads(0), 1);
%! assert(gkl_threads(before) >= 1);
%! assert(gkl_threads(), before);

%!test
%! before = gkl_threads();
%! for one = {single(1), int8(1), uint16(1), int32(1), uint64(1), true}
%!   gkl_threads(0);
%!   gkl_threads(one{1});
%!   assert(gkl_threads(before), 1);
%! end

%!assert(gkl_threads([]), gkl_threads())
%!error id=gausskl:domain gkl_threads(-1)
%!error id=gausskl:size gkl_threads(1e9)
%!error id=gausskl:shape gkl_threads(1:2)
%!error id=gausskl:argument gkl_threads(1, 'speed', 2)
%!error <not complex> gkl_threads(1i)
%!error <not text> gkl_threads('2')
%!error <not text> gkl_threads({'a', ''})
%!error <not a character matrix> gkl_threads(['a'; 'b'])
%!error <not a list> gkl_threads({1, {struct('a', {{}})}})
%!error <not a struct array> gkl_threads(struct('a', {1, 2}))
%!error <not a function> gkl_threads(@sin)
%!error <not a sparse matrix> gkl_threads(sparse(true))
%!error <not a sparse matrix> gkl_threads(sparse(3, 0))
%!error <more than two dimensions> gkl_threads(ones(1, 1, 2))
%!error <class containers.Map> gkl_threads(containers.Map())
%!error id=gausskl:size gkl_threads(sparse(3e9, 1))
