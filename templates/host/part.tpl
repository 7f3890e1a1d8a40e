@# A part of NAME.c or NAME_code.c that has a file of its own, and the line that takes its place.
@takes hash, path
@import "host/notice.tpl"

@macro head()
    @call notice()
@end

@macro include()
    #include "${path}" /* ${hash} */
@end
