! Verbena's interface for Fortran programs that use no module.
! It is valid in fixed and in free form.
! This file is generated from Verbena's src/bindings: do not edit it.

      integer, parameter :: MPI_INTEGER_KIND = kind(0)
      integer, parameter :: MPI_ADDRESS_KIND = selected_int_kind(18)
      integer, parameter :: MPI_COUNT_KIND = selected_int_kind(18)
      integer, parameter :: MPI_OFFSET_KIND = selected_int_kind(18)
      integer,parameter :: MPI_VERSION=5
      integer,parameter :: MPI_SUBVERSION=0
      integer,parameter :: MPI_ABI_VERSION=1
      integer,parameter :: MPI_ABI_SUBVERSION=0
      integer,parameter :: MPI_COMM_NULL=256
      integer,parameter :: MPI_COMM_WORLD=257
      integer,parameter :: MPI_COMM_SELF=258
      integer,parameter :: MPI_ERRHANDLER_NULL=320
      integer,parameter :: MPI_ERRORS_ARE_FATAL=321
      integer,parameter :: MPI_ERRORS_ABORT=322
      integer,parameter :: MPI_ERRORS_RETURN=323
      integer,parameter :: MPI_FILE_NULL=280
      integer,parameter :: MPI_GROUP_NULL=264
      integer,parameter :: MPI_GROUP_EMPTY=265
      integer,parameter :: MPI_INFO_NULL=304
      integer,parameter :: MPI_INFO_ENV=305
      integer,parameter :: MPI_MESSAGE_NULL=296
      integer,parameter :: MPI_MESSAGE_NO_PROC=297
      integer,parameter :: MPI_OP_NULL=32
      integer,parameter :: MPI_SUM=33
      integer,parameter :: MPI_MIN=34
      integer,parameter :: MPI_MAX=35
      integer,parameter :: MPI_PROD=36
      integer,parameter :: MPI_BAND=40
      integer,parameter :: MPI_BOR=41
      integer,parameter :: MPI_BXOR=42
      integer,parameter :: MPI_LAND=48
      integer,parameter :: MPI_LOR=49
      integer,parameter :: MPI_LXOR=50
      integer,parameter :: MPI_MINLOC=56
      integer,parameter :: MPI_MAXLOC=57
      integer,parameter :: MPI_REPLACE=60
      integer,parameter :: MPI_NO_OP=61
      integer,parameter :: MPI_REQUEST_NULL=384
      integer,parameter :: MPI_SESSION_NULL=288
      integer,parameter :: MPI_WIN_NULL=272
      integer,parameter :: MPI_DATATYPE_NULL=512
      integer,parameter :: MPI_AINT=513
      integer,parameter :: MPI_COUNT=514
      integer,parameter :: MPI_OFFSET=515
      integer,parameter :: MPI_PACKED=519
      integer,parameter :: MPI_SHORT=520
      integer,parameter :: MPI_INT=521
      integer,parameter :: MPI_LONG=522
      integer,parameter :: MPI_LONG_LONG=523
      integer,parameter :: MPI_UNSIGNED_SHORT=524
      integer,parameter :: MPI_UNSIGNED=525
      integer,parameter :: MPI_UNSIGNED_LONG=526
      integer,parameter :: MPI_UNSIGNED_LONG_LONG=527
      integer,parameter :: MPI_FLOAT=528
      integer,parameter :: MPI_C_FLOAT_COMPLEX=530
      integer,parameter :: MPI_CXX_FLOAT_COMPLEX=531
      integer,parameter :: MPI_DOUBLE=532
      integer,parameter :: MPI_C_DOUBLE_COMPLEX=534
      integer,parameter :: MPI_CXX_DOUBLE_COMPLEX=535
      integer,parameter :: MPI_LOGICAL=536
      integer,parameter :: MPI_INTEGER=537
      integer,parameter :: MPI_REAL=538
      integer,parameter :: MPI_COMPLEX=539
      integer,parameter :: MPI_DOUBLE_PRECISION=540
      integer,parameter :: MPI_DOUBLE_COMPLEX=541
      integer,parameter :: MPI_CHARACTER=542
      integer,parameter :: MPI_LONG_DOUBLE=544
      integer,parameter :: MPI_C_LONG_DOUBLE_COMPLEX=548
      integer,parameter :: MPI_CXX_LONG_DOUBLE_COMPLEX=549
      integer,parameter :: MPI_FLOAT_INT=552
      integer,parameter :: MPI_DOUBLE_INT=553
      integer,parameter :: MPI_LONG_INT=554
      integer,parameter :: MPI_2INT=555
      integer,parameter :: MPI_SHORT_INT=556
      integer,parameter :: MPI_LONG_DOUBLE_INT=557
      integer,parameter :: MPI_2REAL=560
      integer,parameter :: MPI_2DOUBLE_PRECISION=561
      integer,parameter :: MPI_2INTEGER=562
      integer,parameter :: MPI_C_BOOL=568
      integer,parameter :: MPI_CXX_BOOL=569
      integer,parameter :: MPI_WCHAR=572
      integer,parameter :: MPI_INT8_T=576
      integer,parameter :: MPI_UINT8_T=577
      integer,parameter :: MPI_CHAR=579
      integer,parameter :: MPI_SIGNED_CHAR=580
      integer,parameter :: MPI_UNSIGNED_CHAR=581
      integer,parameter :: MPI_BYTE=583
      integer,parameter :: MPI_INT16_T=584
      integer,parameter :: MPI_UINT16_T=585
      integer,parameter :: MPI_INT32_T=592
      integer,parameter :: MPI_UINT32_T=593
      integer,parameter :: MPI_INT64_T=600
      integer,parameter :: MPI_UINT64_T=601
      integer,parameter :: MPI_LOGICAL1=704
      integer,parameter :: MPI_INTEGER1=705
      integer,parameter :: MPI_LOGICAL2=712
      integer,parameter :: MPI_INTEGER2=713
      integer,parameter :: MPI_REAL2=714
      integer,parameter :: MPI_LOGICAL4=720
      integer,parameter :: MPI_INTEGER4=721
      integer,parameter :: MPI_REAL4=722
      integer,parameter :: MPI_COMPLEX4=723
      integer,parameter :: MPI_LOGICAL8=728
      integer,parameter :: MPI_INTEGER8=729
      integer,parameter :: MPI_REAL8=730
      integer,parameter :: MPI_COMPLEX8=731
      integer,parameter :: MPI_LOGICAL16=736
      integer,parameter :: MPI_INTEGER16=737
      integer,parameter :: MPI_REAL16=738
      integer,parameter :: MPI_COMPLEX16=739
      integer,parameter :: MPI_COMPLEX32=747
      integer,parameter :: MPI_LONG_LONG_INT=523
      integer,parameter :: MPI_C_COMPLEX=530
      integer,parameter :: MPI_SUCCESS=0
      integer,parameter :: MPI_ERR_BUFFER=1
      integer,parameter :: MPI_ERR_COUNT=2
      integer,parameter :: MPI_ERR_TYPE=3
      integer,parameter :: MPI_ERR_TAG=4
      integer,parameter :: MPI_ERR_COMM=5
      integer,parameter :: MPI_ERR_RANK=6
      integer,parameter :: MPI_ERR_REQUEST=7
      integer,parameter :: MPI_ERR_ROOT=8
      integer,parameter :: MPI_ERR_GROUP=9
      integer,parameter :: MPI_ERR_OP=10
      integer,parameter :: MPI_ERR_TOPOLOGY=11
      integer,parameter :: MPI_ERR_DIMS=12
      integer,parameter :: MPI_ERR_ARG=13
      integer,parameter :: MPI_ERR_UNKNOWN=14
      integer,parameter :: MPI_ERR_TRUNCATE=15
      integer,parameter :: MPI_ERR_OTHER=16
      integer,parameter :: MPI_ERR_INTERN=17
      integer,parameter :: MPI_ERR_PENDING=18
      integer,parameter :: MPI_ERR_IN_STATUS=19
      integer,parameter :: MPI_ERR_ACCESS=20
      integer,parameter :: MPI_ERR_AMODE=21
      integer,parameter :: MPI_ERR_ASSERT=22
      integer,parameter :: MPI_ERR_BAD_FILE=23
      integer,parameter :: MPI_ERR_BASE=24
      integer,parameter :: MPI_ERR_CONVERSION=25
      integer,parameter :: MPI_ERR_DISP=26
      integer,parameter :: MPI_ERR_DUP_DATAREP=27
      integer,parameter :: MPI_ERR_FILE_EXISTS=28
      integer,parameter :: MPI_ERR_FILE_IN_USE=29
      integer,parameter :: MPI_ERR_FILE=30
      integer,parameter :: MPI_ERR_INFO_KEY=31
      integer,parameter :: MPI_ERR_INFO_NOKEY=32
      integer,parameter :: MPI_ERR_INFO_VALUE=33
      integer,parameter :: MPI_ERR_INFO=34
      integer,parameter :: MPI_ERR_IO=35
      integer,parameter :: MPI_ERR_KEYVAL=36
      integer,parameter :: MPI_ERR_LOCKTYPE=37
      integer,parameter :: MPI_ERR_NAME=38
      integer,parameter :: MPI_ERR_NO_MEM=39
      integer,parameter :: MPI_ERR_NOT_SAME=40
      integer,parameter :: MPI_ERR_NO_SPACE=41
      integer,parameter :: MPI_ERR_NO_SUCH_FILE=42
      integer,parameter :: MPI_ERR_PORT=43
      integer,parameter :: MPI_ERR_QUOTA=44
      integer,parameter :: MPI_ERR_READ_ONLY=45
      integer,parameter :: MPI_ERR_RMA_ATTACH=46
      integer,parameter :: MPI_ERR_RMA_CONFLICT=47
      integer,parameter :: MPI_ERR_RMA_RANGE=48
      integer,parameter :: MPI_ERR_RMA_SHARED=49
      integer,parameter :: MPI_ERR_RMA_SYNC=50
      integer,parameter :: MPI_ERR_SERVICE=51
      integer,parameter :: MPI_ERR_SIZE=52
      integer,parameter :: MPI_ERR_SPAWN=53
      integer,parameter :: MPI_ERR_UNSUPPORTED_DATAREP=54
      integer,parameter :: MPI_ERR_UNSUPPORTED_OPERATION=55
      integer,parameter :: MPI_ERR_WIN=56
      integer,parameter :: MPI_ERR_RMA_FLAVOR=57
      integer,parameter :: MPI_ERR_PROC_ABORTED=58
      integer,parameter :: MPI_ERR_VALUE_TOO_LARGE=59
      integer,parameter :: MPI_ERR_SESSION=60
      integer,parameter :: MPI_ERR_ERRHANDLER=61
      integer,parameter :: MPI_ERR_ABI=62
      integer,parameter :: MPI_ERR_LASTCODE=16383
      integer,parameter :: MPI_ERR_PROC_FAILED=101
      integer,parameter :: MPI_ERR_PROC_FAILED_PENDING=102
      integer,parameter :: MPI_ERR_REVOKED=103
      integer,parameter :: MPIX_ERR_PROC_FAILED=101
      integer,parameter :: MPIX_ERR_PROC_FAILED_PENDING=102
      integer,parameter :: MPIX_ERR_REVOKED=103
      integer,parameter :: MPI_ANY_SOURCE=-1
      integer,parameter :: MPI_PROC_NULL=-3
      integer,parameter :: MPI_ROOT=-4
      integer,parameter :: MPI_ANY_TAG=-2
      integer,parameter :: MPI_UNDEFINED=-32766
      integer,parameter :: MPI_MAX_DATAREP_STRING=127
      integer,parameter :: MPI_MAX_ERROR_STRING=511
      integer,parameter :: MPI_MAX_INFO_KEY=255
      integer,parameter :: MPI_MAX_INFO_VAL=1023
      integer,parameter :: MPI_MAX_LIBRARY_VERSION_STRING=8191
      integer,parameter :: MPI_MAX_OBJECT_NAME=127
      integer,parameter :: MPI_MAX_PORT_NAME=1023
      integer,parameter :: MPI_MAX_PROCESSOR_NAME=255
      integer,parameter :: MPI_MAX_STRINGTAG_LEN=1023
      integer,parameter :: MPI_MAX_PSET_NAME_LEN=1023
      integer,parameter :: MPI_BSEND_OVERHEAD=512
      integer,parameter :: MPI_THREAD_SINGLE=0
      integer,parameter :: MPI_THREAD_FUNNELED=1024
      integer,parameter :: MPI_THREAD_SERIALIZED=2048
      integer,parameter :: MPI_THREAD_MULTIPLE=4096
      integer,parameter :: MPI_ORDER_C=12
      integer,parameter :: MPI_ORDER_FORTRAN=15
      integer,parameter :: MPI_DISTRIBUTE_NONE=16
      integer,parameter :: MPI_DISTRIBUTE_BLOCK=17
      integer,parameter :: MPI_DISTRIBUTE_CYCLIC=18
      integer,parameter :: MPI_DISTRIBUTE_DFLT_DARG=19
      integer,parameter :: MPI_COMBINER_NAMED=101
      integer,parameter :: MPI_COMBINER_DUP=102
      integer,parameter :: MPI_COMBINER_CONTIGUOUS=103
      integer,parameter :: MPI_COMBINER_VECTOR=104
      integer,parameter :: MPI_COMBINER_HVECTOR=105
      integer,parameter :: MPI_COMBINER_INDEXED=106
      integer,parameter :: MPI_COMBINER_HINDEXED=107
      integer,parameter :: MPI_COMBINER_INDEXED_BLOCK=108
      integer,parameter :: MPI_COMBINER_HINDEXED_BLOCK=109
      integer,parameter :: MPI_COMBINER_STRUCT=110
      integer,parameter :: MPI_COMBINER_SUBARRAY=111
      integer,parameter :: MPI_COMBINER_DARRAY=112
      integer,parameter :: MPI_COMBINER_F90_REAL=113
      integer,parameter :: MPI_COMBINER_F90_COMPLEX=114
      integer,parameter :: MPI_COMBINER_F90_INTEGER=115
      integer,parameter :: MPI_COMBINER_RESIZED=116
      integer,parameter :: MPI_COMBINER_VALUE_INDEX=117
      integer,parameter :: MPI_TYPECLASS_INTEGER=192
      integer,parameter :: MPI_TYPECLASS_REAL=193
      integer,parameter :: MPI_TYPECLASS_COMPLEX=194
      integer,parameter :: MPI_IDENT=201
      integer,parameter :: MPI_CONGRUENT=202
      integer,parameter :: MPI_SIMILAR=203
      integer,parameter :: MPI_UNEQUAL=204
      integer,parameter :: MPI_CART=211
      integer,parameter :: MPI_GRAPH=212
      integer,parameter :: MPI_DIST_GRAPH=213
      integer,parameter :: MPI_COMM_TYPE_SHARED=221
      integer,parameter :: MPI_COMM_TYPE_HW_UNGUIDED=222
      integer,parameter :: MPI_COMM_TYPE_HW_GUIDED=223
      integer,parameter :: MPI_COMM_TYPE_RESOURCE_GUIDED=224
      integer,parameter :: MPI_KEYVAL_INVALID=0
      integer,parameter :: MPI_TAG_UB=501
      integer,parameter :: MPI_IO=502
      integer,parameter :: MPI_HOST=503
      integer,parameter :: MPI_WTIME_IS_GLOBAL=504
      integer,parameter :: MPI_APPNUM=505
      integer,parameter :: MPI_LASTUSEDCODE=506
      integer,parameter :: MPI_UNIVERSE_SIZE=507
      integer,parameter :: MPI_WIN_BASE=601
      integer,parameter :: MPI_WIN_DISP_UNIT=602
      integer,parameter :: MPI_WIN_SIZE=603
      integer,parameter :: MPI_WIN_CREATE_FLAVOR=604
      integer,parameter :: MPI_WIN_MODEL=605
      integer,parameter :: MPI_FT=599
      integer,parameter :: MPIX_FT=599
      integer,parameter :: MPI_MODE_NOCHECK=1024
      integer,parameter :: MPI_MODE_NOPRECEDE=2048
      integer,parameter :: MPI_MODE_NOPUT=4096
      integer,parameter :: MPI_MODE_NOSTORE=8192
      integer,parameter :: MPI_MODE_NOSUCCEED=16384
      integer,parameter :: MPI_LOCK_EXCLUSIVE=301
      integer,parameter :: MPI_LOCK_SHARED=302
      integer,parameter :: MPI_WIN_FLAVOR_CREATE=311
      integer,parameter :: MPI_WIN_FLAVOR_ALLOCATE=312
      integer,parameter :: MPI_WIN_FLAVOR_DYNAMIC=313
      integer,parameter :: MPI_WIN_FLAVOR_SHARED=314
      integer,parameter :: MPI_WIN_UNIFIED=321
      integer,parameter :: MPI_WIN_SEPARATE=322
      integer,parameter :: MPI_MODE_APPEND=1
      integer,parameter :: MPI_MODE_CREATE=2
      integer,parameter :: MPI_MODE_DELETE_ON_CLOSE=4
      integer,parameter :: MPI_MODE_EXCL=8
      integer,parameter :: MPI_MODE_RDONLY=16
      integer,parameter :: MPI_MODE_RDWR=32
      integer,parameter :: MPI_MODE_SEQUENTIAL=64
      integer,parameter :: MPI_MODE_UNIQUE_OPEN=128
      integer,parameter :: MPI_MODE_WRONLY=256
      integer,parameter :: MPI_SEEK_CUR=401
      integer,parameter :: MPI_SEEK_END=402
      integer,parameter :: MPI_SEEK_SET=403
      integer(MPI_OFFSET_KIND),parameter :: MPI_DISPLACEMENT_CURRENT=-1
      integer,parameter :: MPI_LB=516
      integer,parameter :: MPI_UB=517
      integer,parameter :: MPIX_C_FLOAT16=586
      integer,parameter :: MPI_COMBINER_HVECTOR_INTEGER=131
      integer,parameter :: MPI_COMBINER_HINDEXED_INTEGER=132
      integer,parameter :: MPI_COMBINER_STRUCT_INTEGER=133
      integer, parameter :: MPI_STATUS_SIZE = 8
      integer, parameter :: MPI_SOURCE = 1, MPI_TAG = 2, MPI_ERROR = 3
      integer :: MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      integer :: MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      integer :: MPI_ERRCODES_IGNORE(1)
      character :: MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1, 1)
      common /verbena_bottom/ MPI_BOTTOM
      common /verbena_in_place/ MPI_IN_PLACE
      common /verbena_buffer_automatic/ MPI_BUFFER_AUTOMATIC
      common /verbena_unweighted/ MPI_UNWEIGHTED
      common /verbena_weights_empty/ MPI_WEIGHTS_EMPTY
      common /verbena_errcodes_ignore/ MPI_ERRCODES_IGNORE
      common /verbena_argv_null/ MPI_ARGV_NULL
      common /verbena_argvs_null/ MPI_ARGVS_NULL
      common /verbena_status_ignore/ MPI_STATUS_IGNORE
      common /verbena_statuses_ignore/ MPI_STATUSES_IGNORE
      external MPI_COMM_DUP_FN, MPI_TYPE_DUP_FN, MPI_WIN_DUP_FN
      external MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN
      external MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN
      external MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN
      external MPI_DUP_FN, MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN
      external MPI_CONVERSION_FN_NULL
      integer :: MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
      integer :: MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1)
      logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .false.
      logical, parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING = .false.

! This is C's double even where a flag widens DOUBLE PRECISION.
      real(selected_real_kind(15)), parameter :: VERBENA_TIME = 0
      external MPI_WTIME, PMPI_WTIME, MPI_WTICK, PMPI_WTICK
      real(selected_real_kind(15)) MPI_WTIME, PMPI_WTIME
      real(selected_real_kind(15)) MPI_WTICK, PMPI_WTICK
      external MPI_AINT_ADD, PMPI_AINT_ADD
      external MPI_AINT_DIFF, PMPI_AINT_DIFF
      integer(MPI_ADDRESS_KIND) MPI_AINT_ADD, PMPI_AINT_ADD
      integer(MPI_ADDRESS_KIND) MPI_AINT_DIFF, PMPI_AINT_DIFF

! These name each constant, so that -Wextra reports none as unused.
      integer MPI_R0, MPI_R1, MPI_R2, MPI_R3, MPI_R4
      integer MPI_R5, MPI_R6, MPI_R7, MPI_R8, MPI_R9
      integer MPI_R10, MPI_R11, MPI_R12, MPI_R13, MPI_R14
      integer MPI_R15, MPI_R16, MPI_R17, MPI_R18, MPI_R19
      integer MPI_R20, MPI_R21, MPI_R22, MPI_R23, MPI_R24
      integer MPI_R25, MPI_R26, MPI_R27, MPI_R28, MPI_R29
      integer MPI_R30, MPI_R31, MPI_R32, MPI_R33, MPI_R34
      integer MPI_R35, MPI_R36, MPI_R37, MPI_R38, MPI_R39
      integer MPI_R40, MPI_R41, MPI_R42, MPI_R43, MPI_R44
      integer MPI_R45, MPI_R46, MPI_R47, MPI_R48, MPI_R49
      integer MPI_R50, MPI_R51, MPI_R52, MPI_R53, MPI_R54
      integer MPI_R55, MPI_R56, MPI_R57, MPI_R58, MPI_R59
      integer MPI_R60, MPI_R61, MPI_R62, MPI_R63, MPI_R64
      integer MPI_R65, MPI_R66, MPI_R67, MPI_R68, MPI_R69
      integer MPI_R70, MPI_R71, MPI_R72, MPI_R73, MPI_R74
      integer MPI_R75, MPI_R76, MPI_R77, MPI_R78, MPI_R79
      integer MPI_R80, MPI_R81, MPI_R82, MPI_R83, MPI_R84
      integer MPI_R85, MPI_R86, MPI_R87, MPI_R88, MPI_R89
      integer MPI_R90, MPI_R91, MPI_R92, MPI_R93, MPI_R94
      integer MPI_R95, MPI_R96, MPI_R97, MPI_R98, MPI_R99
      integer MPI_R100, MPI_R101, MPI_R102, MPI_R103, MPI_R104
      integer MPI_R105, MPI_R106, MPI_R107, MPI_R108, MPI_R109
      integer MPI_R110, MPI_R111, MPI_R112, MPI_R113, MPI_R114
      integer MPI_R115, MPI_R116, MPI_R117, MPI_R118, MPI_R119
      integer MPI_R120, MPI_R121, MPI_R122, MPI_R123, MPI_R124
      integer MPI_R125, MPI_R126, MPI_R127, MPI_R128, MPI_R129
      integer MPI_R130, MPI_R131, MPI_R132, MPI_R133, MPI_R134
      integer MPI_R135, MPI_R136, MPI_R137, MPI_R138, MPI_R139
      integer MPI_R140, MPI_R141, MPI_R142, MPI_R143, MPI_R144
      integer MPI_R145, MPI_R146, MPI_R147, MPI_R148, MPI_R149
      integer MPI_R150, MPI_R151, MPI_R152, MPI_R153, MPI_R154
      integer MPI_R155, MPI_R156, MPI_R157, MPI_R158, MPI_R159
      integer MPI_R160, MPI_R161, MPI_R162, MPI_R163, MPI_R164
      integer MPI_R165, MPI_R166, MPI_R167, MPI_R168, MPI_R169
      integer MPI_R170, MPI_R171, MPI_R172, MPI_R173, MPI_R174
      integer MPI_R175, MPI_R176, MPI_R177, MPI_R178, MPI_R179
      integer MPI_R180, MPI_R181, MPI_R182, MPI_R183, MPI_R184
      integer MPI_R185, MPI_R186, MPI_R187, MPI_R188, MPI_R189
      integer MPI_R190, MPI_R191, MPI_R192, MPI_R193, MPI_R194
      integer MPI_R195, MPI_R196, MPI_R197, MPI_R198, MPI_R199
      integer MPI_R200, MPI_R201, MPI_R202, MPI_R203, MPI_R204
      integer MPI_R205, MPI_R206, MPI_R207, MPI_R208, MPI_R209
      integer MPI_R210, MPI_R211, MPI_R212, MPI_R213, MPI_R214
      integer MPI_R215, MPI_R216, MPI_R217, MPI_R218, MPI_R219
      integer MPI_R220, MPI_R221, MPI_R222, MPI_R223, MPI_R224
      integer MPI_R225, MPI_R226, MPI_R227, MPI_R228, MPI_R229
      integer MPI_R230, MPI_R231, MPI_R232, MPI_R233, MPI_R234
      integer MPI_R235, MPI_R236, MPI_R237, MPI_R238, MPI_R239
      integer MPI_R240, MPI_R241, MPI_R242, MPI_R243, MPI_R244
      integer MPI_R245, MPI_R246, MPI_R247, MPI_R248, MPI_R249
      integer MPI_R250, MPI_R251, MPI_R252, MPI_R253, MPI_R254
      integer MPI_R255, MPI_R256, MPI_R257, MPI_R258, MPI_R259
      integer MPI_R260, MPI_R261, MPI_R262, MPI_R263, MPI_R264
      integer MPI_R265, MPI_R266, MPI_R267, MPI_R268, MPI_R269
      integer MPI_R270, MPI_R271, MPI_R272, MPI_R273, MPI_R274
      integer MPI_R275, MPI_R276, MPI_R277, MPI_R278, MPI_R279
      integer MPI_R280, MPI_R281, MPI_R282, MPI_R283, MPI_R284
      integer MPI_R285, MPI_R286, MPI_R287, MPI_R288, MPI_R289
      integer MPI_R290, MPI_R291, MPI_R292, MPI_R293
      parameter(MPI_R0=0)
      parameter(MPI_R1=MPI_R0*kind(MPI_INTEGER_KIND))
      parameter(MPI_R2=MPI_R1*kind(MPI_ADDRESS_KIND))
      parameter(MPI_R3=MPI_R2*kind(MPI_COUNT_KIND))
      parameter(MPI_R4=MPI_R3*kind(MPI_OFFSET_KIND))
      parameter(MPI_R5=MPI_R4*kind(MPI_VERSION))
      parameter(MPI_R6=MPI_R5*kind(MPI_SUBVERSION))
      parameter(MPI_R7=MPI_R6*kind(MPI_ABI_VERSION))
      parameter(MPI_R8=MPI_R7*kind(MPI_ABI_SUBVERSION))
      parameter(MPI_R9=MPI_R8*kind(MPI_COMM_NULL))
      parameter(MPI_R10=MPI_R9*kind(MPI_COMM_WORLD))
      parameter(MPI_R11=MPI_R10*kind(MPI_COMM_SELF))
      parameter(MPI_R12=MPI_R11*kind(MPI_ERRHANDLER_NULL))
      parameter(MPI_R13=MPI_R12*kind(MPI_ERRORS_ARE_FATAL))
      parameter(MPI_R14=MPI_R13*kind(MPI_ERRORS_ABORT))
      parameter(MPI_R15=MPI_R14*kind(MPI_ERRORS_RETURN))
      parameter(MPI_R16=MPI_R15*kind(MPI_FILE_NULL))
      parameter(MPI_R17=MPI_R16*kind(MPI_GROUP_NULL))
      parameter(MPI_R18=MPI_R17*kind(MPI_GROUP_EMPTY))
      parameter(MPI_R19=MPI_R18*kind(MPI_INFO_NULL))
      parameter(MPI_R20=MPI_R19*kind(MPI_INFO_ENV))
      parameter(MPI_R21=MPI_R20*kind(MPI_MESSAGE_NULL))
      parameter(MPI_R22=MPI_R21*kind(MPI_MESSAGE_NO_PROC))
      parameter(MPI_R23=MPI_R22*kind(MPI_OP_NULL))
      parameter(MPI_R24=MPI_R23*kind(MPI_SUM))
      parameter(MPI_R25=MPI_R24*kind(MPI_MIN))
      parameter(MPI_R26=MPI_R25*kind(MPI_MAX))
      parameter(MPI_R27=MPI_R26*kind(MPI_PROD))
      parameter(MPI_R28=MPI_R27*kind(MPI_BAND))
      parameter(MPI_R29=MPI_R28*kind(MPI_BOR))
      parameter(MPI_R30=MPI_R29*kind(MPI_BXOR))
      parameter(MPI_R31=MPI_R30*kind(MPI_LAND))
      parameter(MPI_R32=MPI_R31*kind(MPI_LOR))
      parameter(MPI_R33=MPI_R32*kind(MPI_LXOR))
      parameter(MPI_R34=MPI_R33*kind(MPI_MINLOC))
      parameter(MPI_R35=MPI_R34*kind(MPI_MAXLOC))
      parameter(MPI_R36=MPI_R35*kind(MPI_REPLACE))
      parameter(MPI_R37=MPI_R36*kind(MPI_NO_OP))
      parameter(MPI_R38=MPI_R37*kind(MPI_REQUEST_NULL))
      parameter(MPI_R39=MPI_R38*kind(MPI_SESSION_NULL))
      parameter(MPI_R40=MPI_R39*kind(MPI_WIN_NULL))
      parameter(MPI_R41=MPI_R40*kind(MPI_DATATYPE_NULL))
      parameter(MPI_R42=MPI_R41*kind(MPI_AINT))
      parameter(MPI_R43=MPI_R42*kind(MPI_COUNT))
      parameter(MPI_R44=MPI_R43*kind(MPI_OFFSET))
      parameter(MPI_R45=MPI_R44*kind(MPI_PACKED))
      parameter(MPI_R46=MPI_R45*kind(MPI_SHORT))
      parameter(MPI_R47=MPI_R46*kind(MPI_INT))
      parameter(MPI_R48=MPI_R47*kind(MPI_LONG))
      parameter(MPI_R49=MPI_R48*kind(MPI_LONG_LONG))
      parameter(MPI_R50=MPI_R49*kind(MPI_UNSIGNED_SHORT))
      parameter(MPI_R51=MPI_R50*kind(MPI_UNSIGNED))
      parameter(MPI_R52=MPI_R51*kind(MPI_UNSIGNED_LONG))
      parameter(MPI_R53=MPI_R52*kind(MPI_UNSIGNED_LONG_LONG))
      parameter(MPI_R54=MPI_R53*kind(MPI_FLOAT))
      parameter(MPI_R55=MPI_R54*kind(MPI_C_FLOAT_COMPLEX))
      parameter(MPI_R56=MPI_R55*kind(MPI_CXX_FLOAT_COMPLEX))
      parameter(MPI_R57=MPI_R56*kind(MPI_DOUBLE))
      parameter(MPI_R58=MPI_R57*kind(MPI_C_DOUBLE_COMPLEX))
      parameter(MPI_R59=MPI_R58*kind(MPI_CXX_DOUBLE_COMPLEX))
      parameter(MPI_R60=MPI_R59*kind(MPI_LOGICAL))
      parameter(MPI_R61=MPI_R60*kind(MPI_INTEGER))
      parameter(MPI_R62=MPI_R61*kind(MPI_REAL))
      parameter(MPI_R63=MPI_R62*kind(MPI_COMPLEX))
      parameter(MPI_R64=MPI_R63*kind(MPI_DOUBLE_PRECISION))
      parameter(MPI_R65=MPI_R64*kind(MPI_DOUBLE_COMPLEX))
      parameter(MPI_R66=MPI_R65*kind(MPI_CHARACTER))
      parameter(MPI_R67=MPI_R66*kind(MPI_LONG_DOUBLE))
      parameter(MPI_R68=MPI_R67*kind(MPI_C_LONG_DOUBLE_COMPLEX))
      parameter(MPI_R69=MPI_R68*kind(MPI_CXX_LONG_DOUBLE_COMPLEX))
      parameter(MPI_R70=MPI_R69*kind(MPI_FLOAT_INT))
      parameter(MPI_R71=MPI_R70*kind(MPI_DOUBLE_INT))
      parameter(MPI_R72=MPI_R71*kind(MPI_LONG_INT))
      parameter(MPI_R73=MPI_R72*kind(MPI_2INT))
      parameter(MPI_R74=MPI_R73*kind(MPI_SHORT_INT))
      parameter(MPI_R75=MPI_R74*kind(MPI_LONG_DOUBLE_INT))
      parameter(MPI_R76=MPI_R75*kind(MPI_2REAL))
      parameter(MPI_R77=MPI_R76*kind(MPI_2DOUBLE_PRECISION))
      parameter(MPI_R78=MPI_R77*kind(MPI_2INTEGER))
      parameter(MPI_R79=MPI_R78*kind(MPI_C_BOOL))
      parameter(MPI_R80=MPI_R79*kind(MPI_CXX_BOOL))
      parameter(MPI_R81=MPI_R80*kind(MPI_WCHAR))
      parameter(MPI_R82=MPI_R81*kind(MPI_INT8_T))
      parameter(MPI_R83=MPI_R82*kind(MPI_UINT8_T))
      parameter(MPI_R84=MPI_R83*kind(MPI_CHAR))
      parameter(MPI_R85=MPI_R84*kind(MPI_SIGNED_CHAR))
      parameter(MPI_R86=MPI_R85*kind(MPI_UNSIGNED_CHAR))
      parameter(MPI_R87=MPI_R86*kind(MPI_BYTE))
      parameter(MPI_R88=MPI_R87*kind(MPI_INT16_T))
      parameter(MPI_R89=MPI_R88*kind(MPI_UINT16_T))
      parameter(MPI_R90=MPI_R89*kind(MPI_INT32_T))
      parameter(MPI_R91=MPI_R90*kind(MPI_UINT32_T))
      parameter(MPI_R92=MPI_R91*kind(MPI_INT64_T))
      parameter(MPI_R93=MPI_R92*kind(MPI_UINT64_T))
      parameter(MPI_R94=MPI_R93*kind(MPI_LOGICAL1))
      parameter(MPI_R95=MPI_R94*kind(MPI_INTEGER1))
      parameter(MPI_R96=MPI_R95*kind(MPI_LOGICAL2))
      parameter(MPI_R97=MPI_R96*kind(MPI_INTEGER2))
      parameter(MPI_R98=MPI_R97*kind(MPI_REAL2))
      parameter(MPI_R99=MPI_R98*kind(MPI_LOGICAL4))
      parameter(MPI_R100=MPI_R99*kind(MPI_INTEGER4))
      parameter(MPI_R101=MPI_R100*kind(MPI_REAL4))
      parameter(MPI_R102=MPI_R101*kind(MPI_COMPLEX4))
      parameter(MPI_R103=MPI_R102*kind(MPI_LOGICAL8))
      parameter(MPI_R104=MPI_R103*kind(MPI_INTEGER8))
      parameter(MPI_R105=MPI_R104*kind(MPI_REAL8))
      parameter(MPI_R106=MPI_R105*kind(MPI_COMPLEX8))
      parameter(MPI_R107=MPI_R106*kind(MPI_LOGICAL16))
      parameter(MPI_R108=MPI_R107*kind(MPI_INTEGER16))
      parameter(MPI_R109=MPI_R108*kind(MPI_REAL16))
      parameter(MPI_R110=MPI_R109*kind(MPI_COMPLEX16))
      parameter(MPI_R111=MPI_R110*kind(MPI_COMPLEX32))
      parameter(MPI_R112=MPI_R111*kind(MPI_LONG_LONG_INT))
      parameter(MPI_R113=MPI_R112*kind(MPI_C_COMPLEX))
      parameter(MPI_R114=MPI_R113*kind(MPI_SUCCESS))
      parameter(MPI_R115=MPI_R114*kind(MPI_ERR_BUFFER))
      parameter(MPI_R116=MPI_R115*kind(MPI_ERR_COUNT))
      parameter(MPI_R117=MPI_R116*kind(MPI_ERR_TYPE))
      parameter(MPI_R118=MPI_R117*kind(MPI_ERR_TAG))
      parameter(MPI_R119=MPI_R118*kind(MPI_ERR_COMM))
      parameter(MPI_R120=MPI_R119*kind(MPI_ERR_RANK))
      parameter(MPI_R121=MPI_R120*kind(MPI_ERR_REQUEST))
      parameter(MPI_R122=MPI_R121*kind(MPI_ERR_ROOT))
      parameter(MPI_R123=MPI_R122*kind(MPI_ERR_GROUP))
      parameter(MPI_R124=MPI_R123*kind(MPI_ERR_OP))
      parameter(MPI_R125=MPI_R124*kind(MPI_ERR_TOPOLOGY))
      parameter(MPI_R126=MPI_R125*kind(MPI_ERR_DIMS))
      parameter(MPI_R127=MPI_R126*kind(MPI_ERR_ARG))
      parameter(MPI_R128=MPI_R127*kind(MPI_ERR_UNKNOWN))
      parameter(MPI_R129=MPI_R128*kind(MPI_ERR_TRUNCATE))
      parameter(MPI_R130=MPI_R129*kind(MPI_ERR_OTHER))
      parameter(MPI_R131=MPI_R130*kind(MPI_ERR_INTERN))
      parameter(MPI_R132=MPI_R131*kind(MPI_ERR_PENDING))
      parameter(MPI_R133=MPI_R132*kind(MPI_ERR_IN_STATUS))
      parameter(MPI_R134=MPI_R133*kind(MPI_ERR_ACCESS))
      parameter(MPI_R135=MPI_R134*kind(MPI_ERR_AMODE))
      parameter(MPI_R136=MPI_R135*kind(MPI_ERR_ASSERT))
      parameter(MPI_R137=MPI_R136*kind(MPI_ERR_BAD_FILE))
      parameter(MPI_R138=MPI_R137*kind(MPI_ERR_BASE))
      parameter(MPI_R139=MPI_R138*kind(MPI_ERR_CONVERSION))
      parameter(MPI_R140=MPI_R139*kind(MPI_ERR_DISP))
      parameter(MPI_R141=MPI_R140*kind(MPI_ERR_DUP_DATAREP))
      parameter(MPI_R142=MPI_R141*kind(MPI_ERR_FILE_EXISTS))
      parameter(MPI_R143=MPI_R142*kind(MPI_ERR_FILE_IN_USE))
      parameter(MPI_R144=MPI_R143*kind(MPI_ERR_FILE))
      parameter(MPI_R145=MPI_R144*kind(MPI_ERR_INFO_KEY))
      parameter(MPI_R146=MPI_R145*kind(MPI_ERR_INFO_NOKEY))
      parameter(MPI_R147=MPI_R146*kind(MPI_ERR_INFO_VALUE))
      parameter(MPI_R148=MPI_R147*kind(MPI_ERR_INFO))
      parameter(MPI_R149=MPI_R148*kind(MPI_ERR_IO))
      parameter(MPI_R150=MPI_R149*kind(MPI_ERR_KEYVAL))
      parameter(MPI_R151=MPI_R150*kind(MPI_ERR_LOCKTYPE))
      parameter(MPI_R152=MPI_R151*kind(MPI_ERR_NAME))
      parameter(MPI_R153=MPI_R152*kind(MPI_ERR_NO_MEM))
      parameter(MPI_R154=MPI_R153*kind(MPI_ERR_NOT_SAME))
      parameter(MPI_R155=MPI_R154*kind(MPI_ERR_NO_SPACE))
      parameter(MPI_R156=MPI_R155*kind(MPI_ERR_NO_SUCH_FILE))
      parameter(MPI_R157=MPI_R156*kind(MPI_ERR_PORT))
      parameter(MPI_R158=MPI_R157*kind(MPI_ERR_QUOTA))
      parameter(MPI_R159=MPI_R158*kind(MPI_ERR_READ_ONLY))
      parameter(MPI_R160=MPI_R159*kind(MPI_ERR_RMA_ATTACH))
      parameter(MPI_R161=MPI_R160*kind(MPI_ERR_RMA_CONFLICT))
      parameter(MPI_R162=MPI_R161*kind(MPI_ERR_RMA_RANGE))
      parameter(MPI_R163=MPI_R162*kind(MPI_ERR_RMA_SHARED))
      parameter(MPI_R164=MPI_R163*kind(MPI_ERR_RMA_SYNC))
      parameter(MPI_R165=MPI_R164*kind(MPI_ERR_SERVICE))
      parameter(MPI_R166=MPI_R165*kind(MPI_ERR_SIZE))
      parameter(MPI_R167=MPI_R166*kind(MPI_ERR_SPAWN))
      parameter(MPI_R168=MPI_R167*kind(MPI_ERR_UNSUPPORTED_DATAREP))
      parameter(MPI_R169=MPI_R168*kind(MPI_ERR_UNSUPPORTED_OPERATION))
      parameter(MPI_R170=MPI_R169*kind(MPI_ERR_WIN))
      parameter(MPI_R171=MPI_R170*kind(MPI_ERR_RMA_FLAVOR))
      parameter(MPI_R172=MPI_R171*kind(MPI_ERR_PROC_ABORTED))
      parameter(MPI_R173=MPI_R172*kind(MPI_ERR_VALUE_TOO_LARGE))
      parameter(MPI_R174=MPI_R173*kind(MPI_ERR_SESSION))
      parameter(MPI_R175=MPI_R174*kind(MPI_ERR_ERRHANDLER))
      parameter(MPI_R176=MPI_R175*kind(MPI_ERR_ABI))
      parameter(MPI_R177=MPI_R176*kind(MPI_ERR_LASTCODE))
      parameter(MPI_R178=MPI_R177*kind(MPI_ERR_PROC_FAILED))
      parameter(MPI_R179=MPI_R178*kind(MPI_ERR_PROC_FAILED_PENDING))
      parameter(MPI_R180=MPI_R179*kind(MPI_ERR_REVOKED))
      parameter(MPI_R181=MPI_R180*kind(MPIX_ERR_PROC_FAILED))
      parameter(MPI_R182=MPI_R181*kind(MPIX_ERR_PROC_FAILED_PENDING))
      parameter(MPI_R183=MPI_R182*kind(MPIX_ERR_REVOKED))
      parameter(MPI_R184=MPI_R183*kind(MPI_ANY_SOURCE))
      parameter(MPI_R185=MPI_R184*kind(MPI_PROC_NULL))
      parameter(MPI_R186=MPI_R185*kind(MPI_ROOT))
      parameter(MPI_R187=MPI_R186*kind(MPI_ANY_TAG))
      parameter(MPI_R188=MPI_R187*kind(MPI_UNDEFINED))
      parameter(MPI_R189=MPI_R188*kind(MPI_MAX_DATAREP_STRING))
      parameter(MPI_R190=MPI_R189*kind(MPI_MAX_ERROR_STRING))
      parameter(MPI_R191=MPI_R190*kind(MPI_MAX_INFO_KEY))
      parameter(MPI_R192=MPI_R191*kind(MPI_MAX_INFO_VAL))
      parameter(MPI_R193=MPI_R192*kind(MPI_MAX_LIBRARY_VERSION_STRING))
      parameter(MPI_R194=MPI_R193*kind(MPI_MAX_OBJECT_NAME))
      parameter(MPI_R195=MPI_R194*kind(MPI_MAX_PORT_NAME))
      parameter(MPI_R196=MPI_R195*kind(MPI_MAX_PROCESSOR_NAME))
      parameter(MPI_R197=MPI_R196*kind(MPI_MAX_STRINGTAG_LEN))
      parameter(MPI_R198=MPI_R197*kind(MPI_MAX_PSET_NAME_LEN))
      parameter(MPI_R199=MPI_R198*kind(MPI_BSEND_OVERHEAD))
      parameter(MPI_R200=MPI_R199*kind(MPI_THREAD_SINGLE))
      parameter(MPI_R201=MPI_R200*kind(MPI_THREAD_FUNNELED))
      parameter(MPI_R202=MPI_R201*kind(MPI_THREAD_SERIALIZED))
      parameter(MPI_R203=MPI_R202*kind(MPI_THREAD_MULTIPLE))
      parameter(MPI_R204=MPI_R203*kind(MPI_ORDER_C))
      parameter(MPI_R205=MPI_R204*kind(MPI_ORDER_FORTRAN))
      parameter(MPI_R206=MPI_R205*kind(MPI_DISTRIBUTE_NONE))
      parameter(MPI_R207=MPI_R206*kind(MPI_DISTRIBUTE_BLOCK))
      parameter(MPI_R208=MPI_R207*kind(MPI_DISTRIBUTE_CYCLIC))
      parameter(MPI_R209=MPI_R208*kind(MPI_DISTRIBUTE_DFLT_DARG))
      parameter(MPI_R210=MPI_R209*kind(MPI_COMBINER_NAMED))
      parameter(MPI_R211=MPI_R210*kind(MPI_COMBINER_DUP))
      parameter(MPI_R212=MPI_R211*kind(MPI_COMBINER_CONTIGUOUS))
      parameter(MPI_R213=MPI_R212*kind(MPI_COMBINER_VECTOR))
      parameter(MPI_R214=MPI_R213*kind(MPI_COMBINER_HVECTOR))
      parameter(MPI_R215=MPI_R214*kind(MPI_COMBINER_INDEXED))
      parameter(MPI_R216=MPI_R215*kind(MPI_COMBINER_HINDEXED))
      parameter(MPI_R217=MPI_R216*kind(MPI_COMBINER_INDEXED_BLOCK))
      parameter(MPI_R218=MPI_R217*kind(MPI_COMBINER_HINDEXED_BLOCK))
      parameter(MPI_R219=MPI_R218*kind(MPI_COMBINER_STRUCT))
      parameter(MPI_R220=MPI_R219*kind(MPI_COMBINER_SUBARRAY))
      parameter(MPI_R221=MPI_R220*kind(MPI_COMBINER_DARRAY))
      parameter(MPI_R222=MPI_R221*kind(MPI_COMBINER_F90_REAL))
      parameter(MPI_R223=MPI_R222*kind(MPI_COMBINER_F90_COMPLEX))
      parameter(MPI_R224=MPI_R223*kind(MPI_COMBINER_F90_INTEGER))
      parameter(MPI_R225=MPI_R224*kind(MPI_COMBINER_RESIZED))
      parameter(MPI_R226=MPI_R225*kind(MPI_COMBINER_VALUE_INDEX))
      parameter(MPI_R227=MPI_R226*kind(MPI_TYPECLASS_INTEGER))
      parameter(MPI_R228=MPI_R227*kind(MPI_TYPECLASS_REAL))
      parameter(MPI_R229=MPI_R228*kind(MPI_TYPECLASS_COMPLEX))
      parameter(MPI_R230=MPI_R229*kind(MPI_IDENT))
      parameter(MPI_R231=MPI_R230*kind(MPI_CONGRUENT))
      parameter(MPI_R232=MPI_R231*kind(MPI_SIMILAR))
      parameter(MPI_R233=MPI_R232*kind(MPI_UNEQUAL))
      parameter(MPI_R234=MPI_R233*kind(MPI_CART))
      parameter(MPI_R235=MPI_R234*kind(MPI_GRAPH))
      parameter(MPI_R236=MPI_R235*kind(MPI_DIST_GRAPH))
      parameter(MPI_R237=MPI_R236*kind(MPI_COMM_TYPE_SHARED))
      parameter(MPI_R238=MPI_R237*kind(MPI_COMM_TYPE_HW_UNGUIDED))
      parameter(MPI_R239=MPI_R238*kind(MPI_COMM_TYPE_HW_GUIDED))
      parameter(MPI_R240=MPI_R239*kind(MPI_COMM_TYPE_RESOURCE_GUIDED))
      parameter(MPI_R241=MPI_R240*kind(MPI_KEYVAL_INVALID))
      parameter(MPI_R242=MPI_R241*kind(MPI_TAG_UB))
      parameter(MPI_R243=MPI_R242*kind(MPI_IO))
      parameter(MPI_R244=MPI_R243*kind(MPI_HOST))
      parameter(MPI_R245=MPI_R244*kind(MPI_WTIME_IS_GLOBAL))
      parameter(MPI_R246=MPI_R245*kind(MPI_APPNUM))
      parameter(MPI_R247=MPI_R246*kind(MPI_LASTUSEDCODE))
      parameter(MPI_R248=MPI_R247*kind(MPI_UNIVERSE_SIZE))
      parameter(MPI_R249=MPI_R248*kind(MPI_WIN_BASE))
      parameter(MPI_R250=MPI_R249*kind(MPI_WIN_DISP_UNIT))
      parameter(MPI_R251=MPI_R250*kind(MPI_WIN_SIZE))
      parameter(MPI_R252=MPI_R251*kind(MPI_WIN_CREATE_FLAVOR))
      parameter(MPI_R253=MPI_R252*kind(MPI_WIN_MODEL))
      parameter(MPI_R254=MPI_R253*kind(MPI_FT))
      parameter(MPI_R255=MPI_R254*kind(MPIX_FT))
      parameter(MPI_R256=MPI_R255*kind(MPI_MODE_NOCHECK))
      parameter(MPI_R257=MPI_R256*kind(MPI_MODE_NOPRECEDE))
      parameter(MPI_R258=MPI_R257*kind(MPI_MODE_NOPUT))
      parameter(MPI_R259=MPI_R258*kind(MPI_MODE_NOSTORE))
      parameter(MPI_R260=MPI_R259*kind(MPI_MODE_NOSUCCEED))
      parameter(MPI_R261=MPI_R260*kind(MPI_LOCK_EXCLUSIVE))
      parameter(MPI_R262=MPI_R261*kind(MPI_LOCK_SHARED))
      parameter(MPI_R263=MPI_R262*kind(MPI_WIN_FLAVOR_CREATE))
      parameter(MPI_R264=MPI_R263*kind(MPI_WIN_FLAVOR_ALLOCATE))
      parameter(MPI_R265=MPI_R264*kind(MPI_WIN_FLAVOR_DYNAMIC))
      parameter(MPI_R266=MPI_R265*kind(MPI_WIN_FLAVOR_SHARED))
      parameter(MPI_R267=MPI_R266*kind(MPI_WIN_UNIFIED))
      parameter(MPI_R268=MPI_R267*kind(MPI_WIN_SEPARATE))
      parameter(MPI_R269=MPI_R268*kind(MPI_MODE_APPEND))
      parameter(MPI_R270=MPI_R269*kind(MPI_MODE_CREATE))
      parameter(MPI_R271=MPI_R270*kind(MPI_MODE_DELETE_ON_CLOSE))
      parameter(MPI_R272=MPI_R271*kind(MPI_MODE_EXCL))
      parameter(MPI_R273=MPI_R272*kind(MPI_MODE_RDONLY))
      parameter(MPI_R274=MPI_R273*kind(MPI_MODE_RDWR))
      parameter(MPI_R275=MPI_R274*kind(MPI_MODE_SEQUENTIAL))
      parameter(MPI_R276=MPI_R275*kind(MPI_MODE_UNIQUE_OPEN))
      parameter(MPI_R277=MPI_R276*kind(MPI_MODE_WRONLY))
      parameter(MPI_R278=MPI_R277*kind(MPI_SEEK_CUR))
      parameter(MPI_R279=MPI_R278*kind(MPI_SEEK_END))
      parameter(MPI_R280=MPI_R279*kind(MPI_SEEK_SET))
      parameter(MPI_R281=MPI_R280*kind(MPI_DISPLACEMENT_CURRENT))
      parameter(MPI_R282=MPI_R281*kind(MPI_LB))
      parameter(MPI_R283=MPI_R282*kind(MPI_UB))
      parameter(MPI_R284=MPI_R283*kind(MPIX_C_FLOAT16))
      parameter(MPI_R285=MPI_R284*kind(MPI_COMBINER_HVECTOR_INTEGER))
      parameter(MPI_R286=MPI_R285*kind(MPI_COMBINER_HINDEXED_INTEGER))
      parameter(MPI_R287=MPI_R286*kind(MPI_COMBINER_STRUCT_INTEGER))
      parameter(MPI_R288=MPI_R287*kind(MPI_STATUS_SIZE))
      parameter(MPI_R289=MPI_R288*kind(MPI_SOURCE))
      parameter(MPI_R290=MPI_R289*kind(MPI_TAG))
      parameter(MPI_R291=MPI_R290*kind(MPI_ERROR))
      parameter(MPI_R292=MPI_R291*kind(MPI_SUBARRAYS_SUPPORTED))
      parameter(MPI_R293=MPI_R292*kind(MPI_ASYNC_PROTECTS_NONBLOCKING))
      integer VERBENA_AT(MPI_R293:16)

! A flag such as -fdefault-integer-8 changes the kinds that the library
! expects. Two of these equivalences then conflict, and the compiler's
! error names the variable, which says what is needed.
      integer VERBENA_NEEDS_4_BYTE_INTEGERS, VERBENA_NEEDS_REAL8
      equivalence (VERBENA_NEEDS_4_BYTE_INTEGERS, VERBENA_AT(4))
      equivalence (VERBENA_NEEDS_4_BYTE_INTEGERS, VERBENA_AT(kind(0)))
      equivalence (VERBENA_NEEDS_REAL8, VERBENA_AT(8))
      equivalence (VERBENA_NEEDS_REAL8, VERBENA_AT(kind(VERBENA_TIME)))
